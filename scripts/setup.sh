# shellcheck shell=bash
# Installs what is missing. Sourced by ./dev and .ci/run, from the top of the repository.

# shellcheck disable=SC2034
{
  run_packages=(g++ cmake ninja-build libhwy-dev libtbb-dev libcli11-dev libcsv-dev
    libutf8proc-dev nlohmann-json3-dev)
  python_packages=(libabsl-dev python3-dev python3-venv)
  test_packages=("${run_packages[@]}" "${python_packages[@]}" pkg-config libgtest-dev
    libbenchmark-dev libeigen3-dev libpng-dev iproute2 libopenmpi-dev openmpi-bin libmpich-dev mpich
    gfortran)
}

say() { printf 'dev: %s\n' "$*" >&2; }

# need PACKAGE...: Debian's names. Elsewhere it lists them, and leaves CMake to find them.
need() {
  if ! command -v apt-get >/dev/null; then
    say "this needs your system's equivalents of these Debian packages: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  # Standard input and output may be the data of `./dev run scan`.
  {
    "${as_root[@]}" apt-get update -qq || say "some package lists could not be updated"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } </dev/null >&2
}

# pip_install FILE STAMP [OPTION...]: installs a requirements file, unless STAMP is a copy of it.
pip_install() {
  cmp -s "$1" "$2" && return
  say "installing $1 under build/"
  "$UPSWEEP_PYTHON" -m pip install -q --disable-pip-version-check --no-compile -r "$1" "${@:3}" >&2
  cp "$1" "$2"
}

need_python() {
  export UPSWEEP_PYTHON=$PWD/build/venv/bin/python
  # The system's interpreter is the one that python3-dev and python3-venv serve.
  [[ -x build/venv/bin/pip ]] || PATH=/usr/bin:$PATH python3 -m venv build/venv
  pip_install requirements-dev.txt build/venv/installed.txt
}

# configure PRESET [OPTION...]: silent unless it fails.
configure() {
  mkdir -p "build/$1"
  cmake --preset "$@" >"build/$1/configure.log" 2>&1 || {
    cat "build/$1/configure.log" >&2
    return 1
  }
}

# build PRESET [TARGET...]
build() { ninja -C "build/$1" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}" </dev/null >&2; }

# need_torch [PACKAGE...]: sets torch_python to an interpreter that has PyTorch and those packages,
# and the Python version of build/venv. PyPI's PyTorch brings gigabytes of CUDA libraries, so with
# micromamba it takes conda-forge's build for the CPU.
need_torch() {
  local version
  torch_python=$PWD/build/torch/bin/python
  if command -v micromamba >/dev/null; then
    version=$("$UPSWEEP_PYTHON" -c 'import sysconfig; print(sysconfig.get_python_version())')
    [[ -x $torch_python ]] || {
      say "installing PyTorch under build/"
      micromamba create -q -y -p "$PWD/build/torch" -c conda-forge "python=$version" pytorch-cpu numpy pip >&2
    }
  else
    [[ -x $torch_python ]] || "$UPSWEEP_PYTHON" -m venv build/torch
  fi
  "$torch_python" -m pip install -q --disable-pip-version-check --root-user-action=ignore \
    -r requirements-torch.txt "$@" >&2
}
