#!/bin/sh
# Takes the next word of the target's cues, and fails or hangs if it says so. It is also the behaviour probe.
read -r cue later <__TARGET__/cues
echo "$later" >__TARGET__/cues
case $cue in
fail) exit 1 ;;
hang)
  : >__TARGET__/hanging
  exec sleep 600
  ;;
esac
