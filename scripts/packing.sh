# Sourced after setup.sh by the scripts that pack a library for this system.

# The runners for Windows have 7-Zip alone.
has_command 7z || need zip has_command zip

# As Godot names it.
platform_name() {
    case $(uname -sm) in
    "Linux x86_64") echo linux.x86_64 ;;
    "Linux aarch64") echo linux.arm64 ;;
    Darwin*) echo macos ;;
    MINGW*x86_64 | MSYS*x86_64) echo windows.x86_64 ;;
    *) say "There is no package for $(uname -sm)" && return 1 ;;
    esac
}

# build_libraries PACKAGE TARGET_FOLDER FILE...: leaves the files in TARGET_FOLDER/release. On macOS they are for both processors.
build_libraries() {
    local package=$1 folder=$2 file
    shift 2
    if [[ $(uname) != Darwin ]]; then
        cargo build --release --locked --package "$package"
        return
    fi
    rustup target add {aarch64,x86_64}-apple-darwin
    cargo build --release --locked --package "$package" --target={aarch64,x86_64}-apple-darwin
    for file in "$@"; do
        lipo -create -output "$folder/release/$file" "$folder"/{aarch64,x86_64}-apple-darwin/release/"$file"
        # It would otherwise be looked for where it was built.
        [[ $file != *.dylib ]] || install_name_tool -id "@rpath/$file" "$folder/release/$file"
    done
}

# pack_zip FOLDER ZIP_FILE
pack_zip() {
    rm -f "$2"
    if has_command zip; then (cd "$1" && zip -qr "$2" .); else (cd "$1" && 7z a -bso0 "$2" .); fi
    say "Packed $2"
}
