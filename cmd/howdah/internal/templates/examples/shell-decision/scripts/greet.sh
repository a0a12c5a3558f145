#!/bin/sh
# Oozie reads all of standard output as Java properties.
echo "my_output=$1"
