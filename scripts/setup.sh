# Sourced by the other scripts: finds what is missing, and installs it or names it.

missing=()

say() { echo "$*" >&2; }

has_command() { command -v "$1" >/dev/null; }

has_file() { compgen -G "$1" >/dev/null; }

has_library() { [[ "$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p 2>/dev/null)" == *"$1"* ]]; }

# need PACKAGE CHECK...: notes the Debian package unless the check passes.
need() {
    local package=$1
    shift
    "$@" || missing+=("$package")
}

need_toolchain() {
    has_command cargo || { say "Rust is missing: get it from https://rustup.rs"; exit 1; }
    need build-essential has_command cc
}

need_software_vulkan() {
    need libvulkan1 has_library libvulkan.so.1
    need mesa-vulkan-drivers has_file '/usr/share/vulkan/icd.d/lvp_icd*.json'
}

need_nats() {
    PATH="$PATH:/usr/sbin" need nats-server has_command nats-server
}

need_x11() {
    need libxkbcommon-x11-0 has_library libxkbcommon-x11.so.0
    need libxcursor1 has_library libXcursor.so.1
    need libxi6 has_library libXi.so.6
    need libx11-xcb1 has_library libX11-xcb.so.1
}

# Fails, having named what is missing, where it cannot install it.
install_missing() {
    ((${#missing[@]})) || return 0
    local as_root=(env)
    ((EUID == 0)) || as_root=(sudo env)
    if has_command apt-get && has_command "${as_root[0]}"; then
        say "Installing ${missing[*]}"
        local apt=("${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
        # One unreachable source need not stop the others.
        "${apt[@]}" update >/dev/null || true
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null && return 0
    fi
    say "Please install your system's equivalent of these Debian packages: ${missing[*]}"
    return 1
}

# Sets SPARKCAST_GODOT, unless it is set. Debian stable has no Godot 4, so this unpacks unstable's into the target folder,
# with the C library and the Mesa that it needs. The system is left as it is.
provide_godot() {
    [[ -z ${SPARKCAST_GODOT:-} ]] || return 0
    local home
    home=$(realpath -m "${CARGO_TARGET_DIR:-target}/godot")
    export SPARKCAST_GODOT=$home/godot
    [[ ! -x $SPARKCAST_GODOT ]] || return 0
    local keys=/usr/share/keyrings/debian-archive-keyring.gpg
    has_command apt-get && [[ -f $keys ]] || { say "Please set SPARKCAST_GODOT to Godot 4.6 or later"; return 1; }

    say "Unpacking Godot into $home"
    rm -rf "$home"
    local state=$home/apt mirror
    mkdir -p "$state"/{lists,archives}/partial "$state/sources" "$home/root"
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    echo "deb [signed-by=$keys] ${mirror:-http://deb.debian.org/debian} unstable main" >"$state/sources/unstable.list"
    cat >"$state/apt.conf" <<END
Dir { State "$state"; State::Status "/dev/null"; Cache "$state"; Etc::SourceList "/dev/null"; Etc::SourceParts "$state/sources"; };
APT { Install-Recommends "false"; Sandbox::User "$(id -un)"; };
END
    apt-get -qq -c "$state/apt.conf" update
    apt-get -qq -c "$state/apt.conf" install --yes --download-only godot libfontconfig1 libvulkan1 mesa-vulkan-drivers \
        libgl1 libglx-mesa0 libgl1-mesa-dri libx{11-6,cursor1,i6,inerama1,kbcommon0,randr2}
    find "$state/archives" -name '*.deb' -exec dpkg-deb --extract {} "$home/root" ';'
    rm -r "$state"

    local usr=$home/root/usr libraries
    libraries=$usr/lib/$(uname -m)-linux-gnu
    cat >"$SPARKCAST_GODOT" <<END
#!/bin/sh
export VK_DRIVER_FILES="$(find "$usr/share/vulkan" -name 'lvp_icd*' -print -quit)" LIBGL_DRIVERS_PATH="$libraries/dri"
export MESA_SHADER_CACHE_DIR="$home/cache"
exec "$(find "$libraries" -name 'ld-linux*' -print -quit)" --library-path "$libraries:$libraries/pulseaudio" \\
    "$(find "$usr" -path '*/bin/godot' -print -quit)" "\$@"
END
    chmod +x "$SPARKCAST_GODOT"
}

# Mesa looks for a Wayland display, and complains when it has nowhere to look.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}
