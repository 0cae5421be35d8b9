# shellcheck shell=bash
# The set-up steps behind ./run. Each does its work once, and again when its inputs change.
# Expects $root, the checkout.

venv=${TEA_VENV:-$root/.venv}
gazebo_cache=${XDG_CACHE_HOME:-$HOME/.cache}/tea_perception/gazebo

say() { echo "run: $*" >&2; }
fail() { say "$*"; exit 1; }

# once STEP INPUT...: run the function STEP unless it has already succeeded on these inputs.
once() {
  local step=$1 log=$venv/$1.log wanted
  shift
  wanted=$({ echo "$root"; cat "$@"; } | cksum)
  [[ $(cat "$venv/$step.done" 2>/dev/null) == "$wanted" ]] && return
  say "${step//_/ } (first use only)"
  # A subshell in the background, because bash turns off `set -e` inside a condition.
  ("$step") </dev/null >"$log" 2>&1 &
  wait $! || { tail -n 20 "$log" >&2; fail "${step//_/ } failed; the whole log is $log"; }
  echo "$wanted" >"$venv/$step.done"
}

enter_environment() {
  local kind=wheels options=()
  command -v python3 >/dev/null || fail "Python 3.10 or later is missing (Debian, Ubuntu: python3)"
  if [[ -n ${ROS_DISTRO:-} ]] && python3 -c 'import rclpy' 2>/dev/null; then
    kind=system options=(--system-site-packages)
    venv=${TEA_VENV:-$root/.venv/$ROS_DISTRO}
  fi
  if [[ ! -x $venv/bin/pip ]]; then
    python3 -m venv "${options[@]}" "$venv" ||
      fail "Python's venv module is missing (Debian, Ubuntu: python3-venv)"
  fi
  export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
  # Two runs at once must not both install.
  exec 9>"$venv/lock"
  flock 9
  if [[ $kind == wheels ]]; then
    export AMENT_PREFIX_PATH=${AMENT_PREFIX_PATH:+$AMENT_PREFIX_PATH:}$venv
    export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$venv
    require_compiler
    once install_ros_wheels "$root/tools/ros-wheels.txt"
    once build_messages "$root"/tools/messages/*/msg/*.msg
  fi
  once install_package "$root/setup.py" "$root/tools/hold_numpy.sh"
}

leave_set_up() { exec 9>&-; }

require_compiler() {
  [[ -f $venv/build_messages.done ]] && return
  local missing=() include
  for tool in cmake make g++; do command -v "$tool" >/dev/null || missing+=("$tool"); done
  include=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
  [[ -f $include/Python.h ]] || missing+=(python3-dev)
  ((${#missing[@]} == 0)) ||
    fail "building two message packages needs these system packages: ${missing[*]}"
}

install_ros_wheels() {
  pip install --requirement "$root/tools/ros-wheels.txt"
  # The wheels' CMake files name the Python of the machine that built them.
  local include builder='/opt/python/cp3[0-9]+-cp3[0-9]+'
  include=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
  find "$venv/share" -name '*.cmake' -exec \
    sed -i -E "s|$builder/include/python3\.[0-9]+|$include|g; s|$builder|$venv|g" {} +
}

build_messages() {
  for package in tf2_msgs vision_msgs; do
    cmake -S "$root/tools/messages/$package" -B "$venv/build/$package" -DBUILD_TESTING=OFF \
      -DCMAKE_INSTALL_PREFIX="$venv" -DPython3_EXECUTABLE="$venv/bin/python"
    cmake --build "$venv/build/$package" --parallel "$(nproc)" --target install
  done
  rm -r "${venv:?}/build"
}

install_package() {
  "$root/tools/hold_numpy.sh" "$venv"
  pip install --editable "$root"
}

install_simulation_tools() { pip install --editable "${root}[simulation]"; }

install_development_tools() {
  pip install --editable "${root}[train,simulation,realsense,review]" \
    --requirement "$root/tools/development.txt"
}

# Export TEA_GAZEBO, installing Gazebo if none with Python bindings is there. Returns 1 if it
# cannot be installed for want of a conda client.
find_or_install_gazebo() {
  local gz conda
  [[ -n ${TEA_GAZEBO:-} ]] && return
  if gz=$(command -v gz) && "${gz%/gz}/python3" -c 'import gz.transport' 2>/dev/null; then
    export TEA_GAZEBO=${gz%/bin/gz}
    return
  fi
  if [[ ! -f $gazebo_cache/complete ]]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    say "install Gazebo from conda-forge into $gazebo_cache (3 GB, first use only)"
    rm -rf "$gazebo_cache"
    "$conda" create --quiet --yes --prefix "$gazebo_cache" --override-channels \
      --channel conda-forge gz-sim=10 gz-transport-python gz-msgs-python mesalib python=3.11 >&2 ||
      fail "installing Gazebo failed"
    touch "$gazebo_cache/complete"
  fi
  export TEA_GAZEBO=$gazebo_cache
}
