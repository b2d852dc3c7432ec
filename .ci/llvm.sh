# shellcheck shell=bash
# Installs LLVM 22 from conda-forge, unless SQTT_LLVM already names its folder. Source this after common.sh.

if [[ -z ${SQTT_LLVM:-} ]]; then
    llvm_version=22.1.0
    export SQTT_LLVM=${cache:?}/llvm-$llvm_version
    if [[ ! -e $SQTT_LLVM/.installed ]]; then
        rm -rf "$SQTT_LLVM"
        micromamba create --quiet --yes --prefix "$SQTT_LLVM" --override-channels --channel conda-forge \
            {llvm-tools,clang,lld}="$llvm_version"
        touch "$SQTT_LLVM/.installed"
    fi
fi
