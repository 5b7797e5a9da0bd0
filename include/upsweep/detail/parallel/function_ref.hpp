// A borrowed callable, which lets compiled code call a header's lambda without allocating.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace upsweep::detail {

template <class Signature>
class function_ref;

template <class Result, class... Args>
class function_ref<Result(Args...)> {
 public:
  function_ref() = default;

  template <std::invocable<Args...> F>
  function_ref(const F& f)
      : target_(&f), call_([](const void* target, Args... args) -> Result {
          return (*static_cast<const F*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }
  explicit operator bool() const { return call_ != nullptr; }

 private:
  const void* target_ = nullptr;
  Result (*call_)(const void*, Args...) = nullptr;
};

}  // namespace upsweep::detail
