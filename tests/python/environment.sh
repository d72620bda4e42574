#!/usr/bin/env bash
# Makes the Python in which the package is built and tested, with current libraries, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/../.."

folder=$PWD/build/python-environment
if ! cmp -s tests/python/requirements.txt "$folder/requirements.txt"; then
  /usr/bin/python3 -m venv "$folder"
  "$folder/bin/pip" install -q -r tests/python/requirements.txt >&2
  cp tests/python/requirements.txt "$folder"
fi
echo "$folder/bin/python"
