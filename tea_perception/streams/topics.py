"""A camera's topics, under the picking node's names for them, and their message types."""

COLOUR, DEPTH = 0, 1
IMAGES = {"color/image": COLOUR, "depth/image": DEPTH}
INFOS = {"color/camera_info": COLOUR, "depth/camera_info": DEPTH}
TRANSPORTS = {"color/image": "compressed", "depth/image": "compressedDepth"}
"""The sub-topic on which image_transport carries each image when it is compressed."""


def transport_of(topic: str) -> str:
    """Return that of an image's topic, which may be under a camera's name."""
    return TRANSPORTS["/".join(topic.split("/")[-2:])]


IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
