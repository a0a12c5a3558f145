#!/bin/sh
# What a script prints as name=value is captured for later steps and for `howdah job output`.
echo "greeting=$GREETING"
echo "arguments=$#"
