#!/usr/bin/env bash
# Unpacks an archive somewhere else, and uses it with no environment and nothing installed.
set -euo pipefail
archive=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
mkdir unpacked
tar -xzf "$archive" -C unpacked --strip-components=1
examples=unpacked/share/turnstate/examples

# Runs a program, and checks that it says `$1` and complains of nothing.
says() {
    env -i HOME="$PWD/nowhere" "${@:2}" > out 2> err && grep -qF -- "$1" out && [ ! -s err ] ||
        { echo "${*:2} did not say $1:"; cat out err; exit 1; }
}

test -s unpacked/lib/turnstate/onnxruntime-LICENSE
says "at $(pwd -P)/unpacked/lib/turnstate/" unpacked/bin/turnstate doctor
says '"jga":100' unpacked/bin/turnstate eval $examples/trip.jsonl

flags=$(PKG_CONFIG_PATH=$PWD/unpacked/lib/pkgconfig pkg-config --cflags --libs turnstate)
# shellcheck disable=SC2086
cc $examples/chat.c $flags -o chat
says '"arrive":"17:45"' ./chat

# shellcheck disable=SC2086
cc $examples/laundry/bot.c $flags -o bot

cmake -S $examples/cpp -B build -DCMAKE_PREFIX_PATH="$PWD/unpacked" > /dev/null
cmake --build build > /dev/null
says '{"train":{"departure":"norwich","destination":"ely","day":"friday"}}' build/chat
says '{"train":{"departure":"norwich","destination":"ely","day":"friday"}}' build/chat-static
echo "The archive works."
