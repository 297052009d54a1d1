#!/usr/bin/env bash
# Rebuild the shipped parser from the bare encoder. Needs the train extra. Run it again to resume.
# Usage: scripts/rebuild_parser.sh DATA WORK [more options for `waysay train`]
# DATA holds patterns/, landmark-commands/ and maps/. WORK receives the checkpoint and the model.
set -euo pipefail
data=${1:?give the data folder} work=${2:?give a folder to work in}
shift 2

# No map that a development or test command is set on lends its names.
maps=()
for name in baltimore queens_village vancouver nyc_lower_east_side berkeley_uk singapore monaco rome; do
    maps+=(--map "$data/maps/$name.osm.pbf")
done

waysay train "$data/patterns/train.csv" "$data/landmark-commands/dataset.csv" "${maps[@]}" \
    --from sentence-transformers/all-MiniLM-L6-v2 --steps 18325 --generated 0.89 --seed 0 --output "$work" "$@"
echo "To ship it, copy $work/*.{onnx,npz,json} to waysay/assets/parser/."
