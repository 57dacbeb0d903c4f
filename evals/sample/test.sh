#!/bin/sh
! grep -r broken app
