#!/bin/bash
# Installs the build and unpacks its packages, then uses each as a user would.
# Usage: install.sh BUILD CC
set -euo pipefail
build=$1 cc=$2 root=$(cd "$(dirname "$0")/../.." && pwd)
example=$root/docs/examples/optimize.c
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
set -x

fuses() { [ "$("$@" | grep -c 'affine\.for')" = 1 ]; }

check_prefix() {
    local prefix=$1 libraries
    libraries=$(dirname "$(find "$prefix" -name libploopt.a)")
    fuses "$prefix/bin/ploopt" -pass=fuse "$prefix/share/doc/ploopt/docs/examples/scale-add.ir"
    [ -s "$prefix/share/bash-completion/completions/ploopt" ]
    ls "$prefix"/share/man/man1/ploopt.1*

    read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs ploopt)
    "$cc" -std=c11 -Wall -Wextra -Werror "$example" "${flags[@]}" -Wl,-rpath,"$libraries" -o from-c
    fuses ./from-c
    c++ -std=c++11 -Wall -Wextra -Werror -xc++ "$example" "${flags[@]}" -Wl,-rpath,"$libraries" \
        -o from-cxx
    fuses ./from-cxx

    { nm -D --defined-only "$libraries/libploopt.so" && nm -g --defined-only "$libraries/libploopt.a"; } |
        awk 'NF == 3 { print $3 }' >exported
    grep -q '^ploopt_parse$' exported
    [ -z "$(grep -v '^ploopt_' exported)" ]
    # It neither exits nor prints, and has no variables outside a context.
    [ -z "$(nm -u "$libraries/libploopt.a" | grep -wE 'exit|stdout|stderr|printf|puts')" ]
    [ -z "$(size -A "$libraries/libploopt.a" | awk '$1 ~ /^\.(data|bss|data\.rel|data\.rel\.local)$/ && $2')" ]
}

cmake --install "$build" --prefix "$work/installed" >/dev/null
check_prefix "$work/installed"

mkdir user
cat >user/CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(ploopt 0.1 REQUIRED)
add_executable(shared $example)
target_link_libraries(shared ploopt::ploopt)
add_executable(static $example)
target_link_libraries(static ploopt::static)
EOF
cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$work/installed" -DCMAKE_C_COMPILER="$cc" >/dev/null
cmake --build user/build >/dev/null
fuses user/build/shared
fuses user/build/static

cpack --config "$build/CPackConfig.cmake" -B packages -G 'TGZ;DEB' >/dev/null
mkdir tarball
tar -xf packages/ploopt-*.tar.gz -C tarball --strip-components=1
check_prefix "$work/tarball"
dpkg-deb -x packages/ploopt_*.deb deb
check_prefix "$work/deb/usr"
