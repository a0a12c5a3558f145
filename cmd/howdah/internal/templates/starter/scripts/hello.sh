#!/bin/sh
# With capture_output, Oozie reads what a script prints as key=value lines.
echo "greeting=Hello $1"
