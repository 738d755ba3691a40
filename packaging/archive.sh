#!/usr/bin/env bash
# Packs built libraries, and an ONNX Runtime for the same processor, into a relocatable archive.
#
# usage: archive.sh BUILT_FOLDER RUNTIME_FOLDER ARCH OUT_FOLDER [BUNDLE_FOLDER...]
set -euo pipefail
built=$1 runtime=$2 arch=$3 out=$4
shift 4
source=$(cd "$(dirname "$0")/.." && pwd)
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$source/Cargo.toml")
name=turnstate-$version-$(uname -s | tr '[:upper:]' '[:lower:]')-$arch
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/$name
share=$root/share/turnstate

mkdir -p "$out" "$root"/{bin,include,lib/{turnstate,pkgconfig,cmake/turnstate}} "$share/models"
cp "$built/turnstate" "$root/bin"
cp "$source"/include/* "$root/include"
for library in "$built"/libturnstate.{a,so,dylib}; do
    if [ -e "$library" ]; then cp "$library" "$root/lib"; fi
done
if [ -e "$root/lib/libturnstate.dylib" ]; then
    install_name_tool -id @rpath/libturnstate.dylib "$root/lib/libturnstate.dylib"
fi
cp "$runtime"/*onnxruntime* "$root/lib/turnstate"
for template in pkgconfig/turnstate.pc cmake/turnstate/turnstateConfig{,Version}.cmake; do
    sed "s/@VERSION@/$version/" "$source/packaging/${template##*/}" > "$root/lib/$template"
done
(cd "$source" && cp -R LICENSE README.md docs examples "$share")
cargo tree --locked --manifest-path "$source/Cargo.toml" --edges normal,no-proc-macro --prefix none \
    --format '{p}: {l} {r}' | grep -v -e '(\*)' -e '^turnstate ' | sort -u > "$share/CRATES.txt"
for card in "$source"/models/*/README.md; do
    model=$(basename "$(dirname "$card")")
    mkdir -p "$share/models/$model"
    cp "$card" "$share/models/$model"
done
for bundle in "$@"; do cp -R "$bundle" "$share/models"; done

# The weights hardly compress, so the quickest level loses little.
tar -C "$stage" -cf - "$name" | gzip -1 > "$out/$name.tar.gz"
echo "wrote $out/$name.tar.gz"
