# shellcheck shell=bash
# What the CI scripts share. Each sources this from the checkout's root.

# Tools and builds outlast the checkout, since CI starts from a fresh clone.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sqtt-ci
mkdir -p "$cache"

if [[ -z ${CARGO_TARGET_DIR:-} ]]; then
    export CARGO_TARGET_DIR=$cache/target CARGO_INCREMENTAL=0
    # One checkout at a time builds there.
    exec 8>"$cache/lock"
    flock 8
    # Cargo goes by files' times, and would take another checkout's later build for this one's.
    if [[ $(readlink "$cache/last-checkout") != "$PWD" ]]; then
        git ls-files -z --cached --others --exclude-standard | xargs -0 touch --no-create
        ln -sfn "$PWD" "$cache/last-checkout"
    fi
fi
CARGO_TARGET_DIR=$(realpath --canonicalize-missing "$CARGO_TARGET_DIR")

step() {
    printf '\n== %s (%s s)\n' "$1" "$SECONDS"
}

# Installs those of these Debian packages that are missing.
install_packages() {
    local package missing=() sudo=()
    for package; do
        dpkg --status "$package" >/dev/null 2>&1 || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}
