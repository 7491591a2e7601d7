"""Which files in a folder are taken for media. One named outright goes by its content."""

import re

SOUND = re.compile(r"\.(wave?|w64|flac|mp3|og[ga]|opus|m4a|aac|aif[fc]?|caf|au|wma|amr|wv)", re.I)
VIDEO = re.compile(
    r"\.(mp4|m4v|mov|mkv|webm|ogv|avi|mpe?g|m?ts|wmv|flv|3gp|dav|h26[45]|mjpe?g)", re.I
)
PICTURE = re.compile(r"\.(jpe?g|jfif|png|bmp|gif|p[gpn]m|webp|tiff?|avif|hei[cf])", re.I)
