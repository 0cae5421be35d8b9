"""Where frames come from without ROS: folders, bags and the RealSense SDK."""
