#!/usr/bin/env bash
# Trains a shoot model. Run it again to carry on after an interruption.
#
#     ./run tools/model/build.sh DATA [WORK] [LAST_STAGE]
#
# The stages are first, second and export. The first starts from random weights, and trains the
# teacher. FROM=MODEL takes that model in its place, and does without a teacher. With it,
# READER=WIDTH starts a new close reader.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
data=$(realpath "${1:?name the folder of the public data sets}")
from=${FROM:+$(realpath "$FROM")}
mkdir -p "${2:-out/model}"
cd "${2:-out/model}"
last=${3:-export}
threshold=0.42
# The defaults are for one large GPU with 16 cores.
: "${CROPS:=192}" "${WINDOWS:=1024}" "${WORKERS:=12}" "${IMAGES:=50000}" "${RATE:=0.003}"
: "${FIRST_MINUTES:=2.5}" "${SECOND_MINUTES:=8}" "${PRETRAINED:=facebook/dinov2-small}"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONUNBUFFERED=1
# The renderer asks for large arrays all the time, and fresh pages would cost it a fifth of its time.
export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1000000000

tea() { python -m tea_perception "$@"; }
minutes() { python -c "print($1)"; }

# once NAME COMMAND...: runs it unless it has finished before, with its output in NAME.log.
once() {
  [[ -f $1.done ]] && return
  echo "$(date +%T) $1"
  "${@:2}" >>"$1.log" 2>&1 || { echo "$1 failed; see $PWD/$1.log" && return 1; }
  touch "$1.done"
}

# train NAME OPTION...
train() {
  if [[ -f $1/checkpoint.safetensors ]]; then
    once "$1" tea train --resume "$1"
  else
    [[ -f $1.done ]] || rm -rf "$1"
    once "$1" tea train --out "$@"
  fi
}

renderers=()
stop_rendering() {
  for group in "${renderers[@]}"; do kill -- "-$group" 2>/dev/null || true; done
  renderers=()
}
trap stop_rendering EXIT

# render FOLDER SEED SHARE_OF_14_WORKERS IMAGES OPTION...: new plants, while training goes on.
render() {
  setsid nice -n 15 python -m tea_perception simulate "$1" --stream --images "$4" --seed "$2" \
    --workers $(((WORKERS * $3 + 13) / 14)) "${@:5}" >>"render_$2.log" 2>&1 &
  renderers+=($!)
}

corrections=(--corrections "$here/tea_shoots_corrections.json")
start_rendering() {
  render sensor "$1" 8 "$IMAGES" --sensor d405
  render sensor $(($1 + 20000)) 1 $((IMAGES / 8 + 1)) --sensor d435
  python -c "import skimage" 2>/dev/null || pip install -q scikit-image
  once prepare python "$here/prepare.py" "$data" .
  render photographs $(($1 + 40000)) 5 "$IMAGES" --surfaces surfaces
}

# label FOLDER [teacher | searched]: the two real sets, as links, with their verdicts.
label() {
  local above=() beside=()
  [[ ${2:-} == teacher ]] && above=(--finds above.json) beside=(--finds beside.json)
  [[ ${2:-} == searched ]] && beside=(--searched)
  rm -rf "$1" && mkdir -p "$1/tea-leaf-age/train"
  cp -rs "$data/tea-shoots" "$1"
  cp -rs "$data/tea-leaf-age/train/images" "$1/tea-leaf-age/train"
  python "$here/soft_labels.py" "$here/tea_shoots_verdicts.json" "$1/tea-shoots/images/train" \
    "${above[@]}" "${corrections[@]}"
  python "$here/soft_labels.py" "$here/tea_leaf_age_verdicts.json" "$1/tea-leaf-age/train/images" \
    "${beside[@]}"
  sets=(--data "$1/tea-shoots" --data "$1/tea-leaf-age" "${corrections[@]}")
  sets+=(--stream sensor --stream photographs)
}

backgrounds=(--background no-plants)
backgrounds+=(--background "$data/tomato-leaves/images/train")
backgrounds+=(--background "$data/grape-leaves/images/train")
detector=(--batch "$CROPS" --windows 0 --learning-rate "$RATE" "${backgrounds[@]}")
reader=(--batch 0 --windows "$WINDOWS" --learning-rate "$RATE")

# Both networks start, beside the teacher. The teacher then judges all that the detector finds.
if [[ ! $from && ! -f first.safetensors ]]; then
  python -c "import transformers" 2>/dev/null || pip install -q transformers
  start_rendering 0
  label judged
  new=(--preset scratch --width 0.75 --activation relu --input-size 640 --cooling 0)
  train reader_1 "${new[@]}" "${reader[@]}" "${sets[@]}" --share 1 3 58 38 --reader 0.75 \
    --minutes "$(minutes "1.5 * $FIRST_MINUTES")" &
  reading=$!
  train detector_1 "${new[@]}" "${detector[@]}" "${sets[@]}" --share 15 7 39 39 \
    --minutes "$FIRST_MINUTES" &
  finding=$!
  once teacher python "$here/teacher.py" teacher.safetensors "${sets[@]}" --share 5 20 15 60 \
    --pretrained "$PRETRAINED" --minutes "$FIRST_MINUTES" --windows $((WINDOWS / 4))
  wait $finding
  once judge python "$here/judge.py" teacher.safetensors detector_1/model.safetensors \
    --pretrained "$PRETRAINED" --images "$data/tea-leaf-age/train/images" beside.json \
    --images "$data/tea-shoots/images/train" above.json
  wait $reading
  python "$here/join_networks.py" {detector_1,reader_1}/model.safetensors first.safetensors
  stop_rendering
fi
[[ $last == first ]] && exit

if [[ ! -f second.safetensors ]]; then
  start_rendering 200000
  if [[ $from ]]; then label taught searched; else label taught teacher; fi
  further=(--from "${from:-first.safetensors}" --minutes "$SECOND_MINUTES" --cooling 0.8 --seed 1)
  train reader_2 "${further[@]}" "${reader[@]}" "${sets[@]}" --share 5 14 52 29 \
    --reader "${READER:-0}" &
  reading=$!
  train detector_2 "${further[@]}" "${detector[@]}" "${sets[@]}" --share 22 15 36 27
  wait $reading
  python "$here/join_networks.py" {detector_2,reader_2}/model.safetensors second.safetensors
  stop_rendering
fi
[[ $last == second ]] && exit

once typical tea simulate typical --images 18 --sensor d405 --seed 300000
once half tea export second.safetensors half.safetensors --threshold "$threshold"
int8=(--int8 typical "$data/tea-shoots/images/train" "$data/tea-leaf-age/train/images")
once integers tea export half.safetensors integers.onnx "${int8[@]}"

# The default model is calibrated, and its description goes into the other two forms.
for seed in 100 101 102; do
  once "pass$seed" tea simulate "rows/pass$seed" --seed "$seed"
  once "sweep$seed" tea simulate "rows/sweep1$seed" --seed "1$seed" --motion sweep --frames 24
done
once wind tea simulate rows/wind103 --seed 103 --motion sweep --frames 24 --wind 0.005
once calibrate tea calibrate integers.onnx tea_shoots.onnx rows/* --harvests 104 105 106
python "$here/copy_description.py" tea_shoots.onnx half.safetensors tea_shoots.safetensors
tea export tea_shoots.safetensors tea_shoots_floats.onnx
