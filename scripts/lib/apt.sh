# shellcheck shell=bash
# Debian packages: installed for root, unpacked into the cache folder for anyone else.
# Callers test these functions, which turns `set -e` off inside them: hence each `|| return`.

UNPACKED="$OCTANT_CACHE/system"
APT_STATE="$OCTANT_CACHE/apt"
apt_lists_fresh=false

# Runs apt-get or apt-cache, on a private state unless root.
apt_run() {
    local tool=$1
    shift
    if is_root; then
        DEBIAN_FRONTEND=noninteractive "$tool" -o DPkg::Lock::Timeout=300 "$@"
    else
        "$tool" --config-file "$APT_STATE/apt.conf" "$@"
    fi
}

apt_make_private_state() {
    mkdir -p "$APT_STATE/lists/partial" || return
    # The system's hooks are cleared because they expect root.
    cat >"$APT_STATE/apt.conf" <<CONF
Dir::State::Lists "$APT_STATE/lists";
Dir::Cache "$APT_STATE";
Dir::Cache::Archives "$APT_STATE/archives";
Dir::Log "$APT_STATE";
Debug::NoLocking "true";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
CONF
}

# Fetches the package lists once a run. Fails where there is no apt.
apt_ready() {
    have apt-get && have dpkg-deb || return
    if $apt_lists_fresh; then return 0; fi
    is_root || apt_make_private_state || return
    say "Fetching the package lists"
    apt_run apt-get -qq update || say "Some lists could not be fetched; going on with the rest"
    apt_lists_fresh=true
}

# Whether apt has the package itself, and not a stub that installs a snap.
apt_offers() {
    local record
    apt_ready || return
    record=$(apt_run apt-cache show --no-all-versions "$1" 2>/dev/null) || return
    [ -n "$record" ] && ! grep -Eq '^(Pre-)?Depends:.*snapd' <<<"$record"
}

# Installs packages for the whole system. Fails unless root.
apt_install() {
    is_root && apt_ready || return
    say "Installing $*"
    apt_run apt-get -qq install --yes --no-install-recommends "$@" >/dev/null
}

# Unpacks packages, and those of their dependencies that the system lacks.
apt_unpack() {
    local deb staging="$APT_STATE/staging"
    apt_ready || return
    say "Downloading $* into $UNPACKED (no root needed)"
    rm -rf "$APT_STATE/archives" "$staging"
    mkdir -p "$APT_STATE/archives/partial" "$staging" "$UNPACKED" || return
    apt_run apt-get -qq install --yes --no-install-recommends --download-only "$@" || return
    for deb in "$APT_STATE"/archives/*.deb; do
        [ -f "$deb" ] || continue
        # A C library works only with the dynamic linker it came with.
        case ${deb##*/} in libc6_*) continue ;; esac
        dpkg-deb --extract "$deb" "$staging" || return
    done
    # Linked into place at the end, so that an interrupted run leaves no program without its libraries.
    cp --archive --link --remove-destination "$staging/." "$UNPACKED" || return
    rm -rf "$APT_STATE/archives" "$staging"
    use_unpacked
}

apt_provide() {
    if is_root; then apt_install "$@"; else apt_unpack "$@"; fi
}

add_library_folder() {
    case ":${LD_LIBRARY_PATH:-}:" in
        *":$1:"*) ;;
        *) export LD_LIBRARY_PATH="$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" ;;
    esac
}

# Lets programs find whatever libraries and fonts have been unpacked.
use_unpacked() {
    local folder
    # PulseAudio keeps a private library in a folder that it names by absolute path.
    for folder in "$UNPACKED"/{,usr/}lib/*-linux-gnu*{,/pulseaudio}; do
        if [ -d "$folder" ]; then add_library_folder "$folder"; fi
    done
    if [ -d "$UNPACKED/usr/share/fonts" ]; then
        cp scripts/lib/fonts.conf "$UNPACKED/fonts.conf" || return
        export FONTCONFIG_FILE="$UNPACKED/fonts.conf"
    fi
}
