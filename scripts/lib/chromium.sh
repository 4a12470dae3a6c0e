# shellcheck shell=bash
# A browser for Playwright, named in OCTANT_CHROMIUM.

# What Playwright's own Chromium links to and a server may lack.
CHROMIUM_LIBRARIES="libasound2 libatk-bridge2.0-0 libcairo2 libcups2 libgbm1 libnss3 libpango-1.0-0
    libxcomposite1 libxdamage1 libxfixes3 libxkbcommon0 libxrandr2"

use_chromium() {
    use_program OCTANT_CHROMIUM "$@"
}

use_installed_chromium() {
    use_chromium chromium "$UNPACKED/usr/lib/chromium/chromium" chromium-browser google-chrome google-chrome-stable \
        {,"$HOME"}"/Applications/Chromium.app/Contents/MacOS/Chromium" \
        {,"$HOME"}"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
}

use_playwright_chromium() {
    use_chromium "$(cd e2e && node -p 'require("@playwright/test").chromium.executablePath()')"
}

get_apt_chromium() {
    apt_offers chromium && apt_provide chromium fonts-dejavu-core && use_installed_chromium
}

get_playwright_chromium() {
    local library packages=(fonts-dejavu-core)
    say "Downloading Playwright's Chromium"
    (cd e2e && npx playwright install --no-shell chromium) || return
    if use_playwright_chromium; then return 0; fi
    apt_ready || return
    for library in $CHROMIUM_LIBRARIES; do
        # Newer releases renamed some libraries for 64-bit time.
        if apt_offers "${library}t64"; then library="${library}t64"; fi
        packages+=("$library")
    done
    apt_provide "${packages[@]}" && use_playwright_chromium
}

ensure_chromium() {
    say "Looking for Chromium"
    use_unpacked
    if [ -n "${OCTANT_CHROMIUM:-}" ]; then
        use_chromium "$OCTANT_CHROMIUM" || die "OCTANT_CHROMIUM names $OCTANT_CHROMIUM, which does not start."
    else
        use_installed_chromium || use_playwright_chromium || get_apt_chromium || get_playwright_chromium ||
            die "The browser tests need Chromium or Chrome. Install one, or name it in OCTANT_CHROMIUM:" \
                "Debian: apt-get install chromium" \
                "Ubuntu: snap install chromium" \
                "Fedora: dnf install chromium" \
                "Arch:   pacman -S chromium" \
                "macOS:  brew install --cask google-chrome"
    fi
    say "Using $OCTANT_CHROMIUM"
}
