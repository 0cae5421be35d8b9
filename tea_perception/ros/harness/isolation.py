"""Keeping the demo and the tests away from any real robot."""

import os
import secrets
from pathlib import Path

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
"""Up to Jazzy, and from Kilted on."""
_INHERITED = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS_LOCALHOST_ONLY",
    *_PROFILE_VARIABLES,
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "CYCLONEDDS_URI",
)


def isolate(profile: Path | None = None) -> None:
    """Confine this process and its children to this machine, in a domain of their own.

    A Fast DDS `profile` must itself keep to loopback.
    """
    taken = os.environ.get("ROS_DOMAIN_ID")
    for name in _INHERITED:
        os.environ.pop(name, None)
    os.environ["ROS_DOMAIN_ID"] = secrets.choice(
        [str(n) for n in range(50, 101) if str(n) != taken]
    )
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["SKIP_DEFAULT_XML"] = "1"
    if profile:
        os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, str(profile.resolve())))
    # rmw_zenoh knows none of these, and would join whatever router it finds.
    if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
        os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
