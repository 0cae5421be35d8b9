"""What the launch files share.

They run inside `ros2`, on the system's Python, which has only what rosdep installs. So nothing here
or in `launch/` may import `tea_perception`, or anything else from pip.
"""
