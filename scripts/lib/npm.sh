# shellcheck shell=bash
# The npm packages of the browser tests.

ensure_npm_packages() {
    local stamp=e2e/node_modules/.installed-from wanted
    say "Checking the npm packages"
    if ! have node || ! have npm || [ "$(node -p 'parseInt(process.versions.node)')" -lt 20 ]; then
        die "The browser tests need Node 20 or later, with npm (https://nodejs.org)."
    fi
    wanted=$(cat e2e/package.json e2e/package-lock.json | cksum)
    if [ "$(cat $stamp 2>/dev/null)" = "$wanted" ]; then return; fi
    say "Installing the npm packages into e2e/node_modules"
    (cd e2e && npm ci --include=dev --ignore-scripts --no-audit --no-fund)
    echo "$wanted" >$stamp
}
