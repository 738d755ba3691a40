#!/usr/bin/env bash
# Runs the aarch64 archive's command and C example under qemu-user.
set -euo pipefail
archive=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
tar -xzf "$archive" --strip-components=1

# ONNX Runtime crashes on an x86 /proc/cpuinfo, so the guest gets one for the Neoverse N1 it runs on.
mkdir -p root/proc
ln -s /usr/aarch64-linux-gnu/lib root/lib
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor\t: %d\nCPU implementer\t: 0x41\nCPU architecture: 8\n' "$core"
    printf 'CPU variant\t: 0x4\nCPU part\t: 0xd0c\nCPU revision\t: 1\n\n'
done > root/proc/cpuinfo
emulated() { env -i HOME="$PWD/nowhere" "$(command -v qemu-aarch64)" -cpu neoverse-n1 -L root "$@"; }

emulated bin/turnstate eval share/turnstate/examples/trip.jsonl | tee out
grep -qF '"jga":100' out
aarch64-linux-gnu-gcc share/turnstate/examples/chat.c -Iinclude -Llib -lturnstate -Wl,-rpath,"$PWD/lib" -o chat
emulated ./chat | tee out
grep -q '^summary.*17:45' out
echo "The aarch64 archive works."
