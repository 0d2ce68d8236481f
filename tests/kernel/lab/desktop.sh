#!/bin/sh
# desktop.sh SEED COMMAND...: in a guest, starts Debian's weston and weston-presentation-shm, unmodified, on vkms, and runs
# COMMAND with the planter (desktop.c) as its last arguments. That prints each fault that it plants, as CSV.
# The guest needs the modules vkms, ext4, desktop_irq and null_blk, as a slow disk: see test_record_desktop.py.
set -eu
seed=$1
shift
cat >/tmp/weston.ini <<'INI'
[core]
idle-time=0
require-input=false
[shell]
panel-position=none
startup-animation=none
background-color=0xff002244
[input-method]
path=
[output]
name=Virtual-1
mode=640x480
INI
mkdir /disk
mkfs.ext4 -q -E nodiscard,lazy_itable_init=0 /dev/nullb0 32M >&2
mount -o commit=600,noatime /dev/nullb0 /disk
cp /usr/bin/weston-presentation-shm /disk
sync
echo 0 >/proc/sys/vm/dirty_writeback_centisecs
groups=/sys/fs/cgroup
mount -t cgroup2 -o favordynmods none $groups
echo +cpu +memory >$groups/cgroup.subtree_control
mkdir $groups/session $groups/app $groups/limited
export XDG_RUNTIME_DIR=/tmp WAYLAND_DISPLAY=wayland
weston -B drm-backend.so --use-pixman --tty 2 -c /tmp/weston.ini -S wayland >/tmp/weston.log 2>&1 &
compositor=$!
trap 'kill $compositor' EXIT
until grep -qs 'epoll\|ep_poll' "/proc/$(pgrep -x weston-desktop-)/wchan"; do
	kill -0 $compositor
	sleep 0.5
done
stdbuf -oL /disk/weston-presentation-shm -f -d 2 >/disk/client.log 2>&1 &
client=$!
while sleep 1; [ "$(wc -l </disk/client.log)" -lt 120 ]; do kill -0 $client; done
"$@" desktop "$seed" $compositor $client
