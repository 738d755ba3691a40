#!/usr/bin/env bash
# Runs the aarch64 archive's command and C example under qemu-user.
set -euo pipefail
archive=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
tar -xzf "$archive" --strip-components=1
emulated() { env -i HOME="$PWD/nowhere" "$(command -v qemu-aarch64)" -L /usr/aarch64-linux-gnu "$@"; }

emulated bin/turnstate eval share/turnstate/examples/trip.jsonl | tee out
grep -qF '"jga":100' out
aarch64-linux-gnu-gcc share/turnstate/examples/chat.c -Iinclude -Llib -lturnstate -Wl,-rpath,"$PWD/lib" -o chat
emulated ./chat | tee out
grep -q '^summary.*17:45' out
echo "The aarch64 archive works."
