#include "mpi/pmpi/linkage.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "mpi/agreement.hpp"
#include "mpi/pmpi/host.hpp"
#include "mpi/pmpi/report.hpp"

namespace upsweep::pmpi {
namespace {

/// The loaded file that holds a function, or null. A program's stub for one does not count.
const link_map* file_of(const void* function) {
  Dl_info unused{};
  void *file = nullptr, *symbol = nullptr;
  if (function == nullptr || dladdr1(function, &unused, &file, RTLD_DL_LINKMAP) == 0)
    return nullptr;
  dladdr1(function, &unused, &symbol, RTLD_DL_SYMENT);
  const bool is_stub = symbol != nullptr && static_cast<ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF;
  return is_stub ? nullptr : static_cast<link_map*>(file);
}

const link_map* own_file() { return file_of(reinterpret_cast<void*>(&caller_at)); }
const link_map* host_file() { return file_of(dlsym(RTLD_NEXT, "PMPI_Comm_rank")); }

/// A file that is already loaded. The program's path is "".
class loaded_file {
 public:
  explicit loaded_file(const char* path)
      : handle_(dlopen(*path != '\0' ? path : nullptr, RTLD_LAZY | RTLD_NOLOAD), dlclose) {
    if (handle_) dlinfo(handle_.get(), RTLD_DI_LINKMAP, &map_);
  }

  [[nodiscard]] const link_map* map() const { return map_; }
  void keep_loaded() { (void)handle_.release(); }

  /// In it or in what it needs.
  [[nodiscard]] void* find(const char* name) const { return dlsym(handle_.get(), name); }

  [[nodiscard]] bool defines(const std::string& name) const {
    return map_ != nullptr && file_of(find(name.c_str())) == map_;
  }

  /// In any Fortran compiler's spelling.
  [[nodiscard]] bool defines_in_fortran(std::string name) const {
    const auto respell = [&](int (*letter)(int)) {
      std::ranges::transform(name, name.begin(), letter);
      return name;
    };
    const std::string lower = respell(std::tolower);
    return defines(lower) || defines(lower + "_") || defines(lower + "__") ||
           defines(lower + "_f08_") || defines(respell(std::toupper));
  }

  [[nodiscard]] bool is_fortran_bindings() const {
    return defines_in_fortran("PMPI_Comm_rank") || defines_in_fortran("PMPIR_Comm_rank");
  }

  /// Whether it asks the loader for `name`: another file's symbol, or a library.
  [[nodiscard]] bool imports(const char* name) const {
    if (map_ == nullptr) return false;
    ElfW(Addr) start = 0;
    std::size_t length = 0;
    for (const ElfW(Dyn)* entry = map_->l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_STRTAB) start = entry->d_un.d_ptr;
      if (entry->d_tag == DT_STRSZ) length = entry->d_un.d_val;
    }
    if (start < map_->l_addr) start += map_->l_addr;  // not every loader has relocated it
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const std::string_view names(reinterpret_cast<const char*>(start), length);
    return names.find(name, 0, std::strlen(name) + 1) != names.npos && !defines(name);
  }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
  link_map* map_ = nullptr;
};

/// A stretch of one file's code. They form a list that only grows, so reading it needs no lock.
struct known_code {
  std::uintptr_t first = 0, length = 0;
  const char* path = nullptr;
  caller who = caller::other;
  const known_code* next = nullptr;
};
std::atomic<const known_code*> newest_code = nullptr;

/// Widens a stretch from its first address to the segment that holds it.
int widen_to_segment(dl_phdr_info* file, std::size_t, void* stretch) {
  auto& code = *static_cast<known_code*>(stretch);
  for (const ElfW(Phdr) & segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
    const std::uintptr_t first = file->dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD || code.first - first >= segment.p_memsz) continue;
    code = {first, segment.p_memsz, file->dlpi_name};
    return 1;
  }
  return 0;
}

[[gnu::noinline]] caller identify_caller(std::uintptr_t address) {
  known_code code{address};
  if (dl_iterate_phdr(widen_to_segment, &code) == 0) return caller::other;  // made at run time
  loaded_file file(code.path);
  // The layer is a file of its own in a build of shared libraries.
  const link_map* layer = file_of(reinterpret_cast<void*>(&mpi::first_rank_where));
  if (file.map() == own_file() || file.map() == layer) {
    code.who = caller::upsweep;
  } else if (file.is_fortran_bindings()) {
    code.who = caller::fortran_bindings;
  }
  file.keep_loaded();
  auto* kept = new known_code(code);
  while (!newest_code.compare_exchange_weak(kept->next, kept)) continue;
  return code.who;
}

}  // namespace

successor::successor(const char* name) : host(dlsym(RTLD_NEXT, name)) {
  require_matching_mpi();
  void* next = dlsym(RTLD_NEXT, name + 1);
  const link_map* file = file_of(next);
  if (file == nullptr || file == host_file()) return;
  tool = next;
  tool_returns = loaded_file(file->l_name).imports(name);
}

fortran_binding::fortran_binding(const char* symbol) : function(dlsym(RTLD_NEXT, symbol)) {
  for (const std::string& path : loaded_libraries()) {
    loaded_file file(path.c_str());
    if (!file.is_fortran_bindings() || !file.defines(symbol)) continue;
    // Python, for one, keeps the bindings out of the global scope.
    if (function == nullptr) function = file.find(symbol);
    is_gnu = file.imports("libgfortran.so.5");
    file.keep_loaded();
  }
}

caller caller_at(const void* address) {
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  for (auto* code = newest_code.load(std::memory_order_acquire); code; code = code->next) {
    if (at - code->first < code->length) return code->who;
  }
  return identify_caller(at);
}

std::vector<tool> find_tools() {
  std::vector<std::string> names, paths = loaded_libraries();
  std::vector<const link_map*> blind;
  for (const char* name : taken_collectives) {
    const successor next(names.emplace_back(std::string("PMPI_") + name).c_str());
    blind.push_back(file_of(next.tool_returns ? nullptr : next.tool));
    blind.push_back(file_of(next.host));
  }
  paths.emplace_back();
  std::vector<tool> tools;
  const link_map *own = own_file(), *host = host_file();
  for (const std::string& path : paths) {
    const loaded_file file(path.c_str());
    if (file.map() == own || file.map() == host || file.is_fortran_bindings()) continue;
    const auto wraps = [&](const std::string& name) {
      return file.defines(name) || file.defines(name.substr(1)) ||
             (file.imports(name.c_str()) && file.defines_in_fortran(name.substr(1)));
    };
    if (std::ranges::none_of(names, wraps)) continue;
    tools.push_back({path.empty() ? program_invocation_name : path,
                     std::ranges::count(blind, file.map()) == 0});
  }
  dlerror();  // or the program might take a failed look-up for its own
  return tools;
}

void* next_initialiser(const char* pmpi_name) {
  const successor next(pmpi_name);
  if (next.tool != nullptr) return next.tool;
  // A tool ahead of the drop-in may define the PMPI name alone.
  const bool is_first = file_of(dlsym(RTLD_DEFAULT, pmpi_name + 1)) == own_file();
  return is_first ? dlsym(RTLD_DEFAULT, pmpi_name) : next.host;
}

}  // namespace upsweep::pmpi
