# shellcheck shell=bash
# The linters that do not come from npm.

PYTHON_LINTERS="$OCTANT_CACHE/python-linters"
# mypy needs numpy for its types.
PYTHON_LINTER_PACKAGES=(ruff==0.17.8 mypy==2.5.0 'numpy>=2,<3')

ensure_rust_linters() {
    if cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1; then return; fi
    say "Adding rustfmt and clippy"
    rustup component add rustfmt clippy
}

ensure_shellcheck() {
    have shellcheck || apt_install shellcheck || die "Install the package shellcheck and run this again."
}

ensure_python_linters() {
    local stamp="$PYTHON_LINTERS/installed-from"
    if [ "$(cat "$stamp" 2>/dev/null)" = "${PYTHON_LINTER_PACKAGES[*]}" ]; then return; fi
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv ||
        die "Install Python 3 with its venv module (the package python3-venv) and run this again."
    say "Installing ruff and mypy into $PYTHON_LINTERS"
    python3 -m venv --clear "$PYTHON_LINTERS"
    "$PYTHON_LINTERS/bin/pip" install --quiet "${PYTHON_LINTER_PACKAGES[@]}"
    echo "${PYTHON_LINTER_PACKAGES[*]}" >"$stamp"
}
