/* Mount operations for the guest's file system.  Each fails with -1 and errno. */
#pragma once
#include <stdbool.h>

/*
 * Returns a detached copy of the mounts at path, in which set-id bits and devices have no effect.
 */
int open_mounts(const char *path, bool read_only);
bool is_directory(int fd);
int attach(int mounts, const char *path);
/* Affects only this mount, and not those on top of it. */
int make_read_only(const char *path);
/* Shows the stand-in at the path, read-only. */
int cover(const char *path, const char *stand_in);
/* Creates an empty directory or file and its parents, unless something is there already. */
int make_mount_point(const char *path, bool directory);
/* Attaches at an absolute path, and creates its missing parts.  It may hold a guest's links. */
int attach_inside(int mounts, const char *path, bool directory);
/* These two create the missing parts of a path beneath top, and fail if it passes a link. */
int open_plain_place(const char *top, const char *path, bool directory);
int bind_beneath(const char *source, const char *top, const char *path);
/* The format and its arguments make the mount's options. */
int mount_overlay(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Mounts the host's path, if it exists, at the same place beneath "root". */
int mirror_host_path(const char *path);
/* Forbids opening devices through the mounts that are beneath "root" so far. */
int forbid_devices(void);
/* Makes every mount beneath "root" read-only, in one call.  "root" itself stays writable. */
int seal_mirrors(void);
