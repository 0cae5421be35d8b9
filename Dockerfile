# The robot install of docs/install.md, on the official ROS image.
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /ws

COPY package.xml src/tea_perception/
RUN apt-get update && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install --from-paths src --ignore-src -y --skip-keys rviz2 \
    && rm -rf /var/lib/apt/lists/*

COPY . src/tea_perception
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" \
    && src/tea_perception/tools/robot_venv.sh venv \
    && venv/bin/python3 -m colcon build --packages-select tea_perception

# Any --user must be able to write ROS's logs.
ENV HOME=/tmp
# On SIGTERM, launch ends without stopping its nodes, and no empty list would go out.
STOPSIGNAL SIGINT
ENTRYPOINT ["/bin/bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "tea_perception", "picking.launch.py"]
