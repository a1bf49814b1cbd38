/* Tells which files of a repository hold keys. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

bool key_by_name(const char *path, bool tracked);
/* Whether files of this name hold keys so often that a listing should look inside. */
bool key_is_likely(const char *path);
/* Judges by the start of the file. */
bool key_by_contents(const char *path, const char *bytes, size_t len);
