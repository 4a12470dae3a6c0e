# shellcheck shell=bash
# A stock Firefox for the browser tests, named in OCTANT_FIREFOX.

use_firefox() {
    use_program OCTANT_FIREFOX "$@"
}

use_installed_firefox() {
    use_firefox firefox firefox-esr "$UNPACKED/usr/lib/firefox-esr/firefox-esr" \
        {,"$HOME"}/Applications/Firefox.app/Contents/MacOS/firefox
}

get_apt_firefox() {
    apt_offers firefox-esr && apt_provide firefox-esr && use_installed_firefox
}

# Call after ensure_vulkan: on Linux, Firefox draws with the same software GPU as the native tests.
ensure_firefox() {
    say "Looking for Firefox"
    use_unpacked
    if [ -n "${OCTANT_FIREFOX:-}" ]; then
        use_firefox "$OCTANT_FIREFOX" || die "OCTANT_FIREFOX names $OCTANT_FIREFOX, which does not start."
    else
        use_installed_firefox || get_apt_firefox ||
            die "A browser test needs Firefox. Install it, or name it in OCTANT_FIREFOX:" \
                "Debian: apt-get install firefox-esr" \
                "Ubuntu: snap install firefox" \
                "Fedora: dnf install firefox" \
                "Arch:   pacman -S firefox" \
                "macOS:  brew install --cask firefox"
    fi
    say "Using $OCTANT_FIREFOX"
}
