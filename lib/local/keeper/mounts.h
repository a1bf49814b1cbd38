/* Mounting, for the guest's file system.  Each gives -1 with errno set. */
#pragma once
#include <stdbool.h>

/* A detached copy of the mounts at path, with no set-id files or devices. */
int open_mounts(const char *path, bool read_only);
int attach(int mounts, const char *path);
/* This mount alone, not those on top of it. */
int make_read_only(const char *path);
/* An empty directory or file with its parents, unless something is there already. */
int make_mount_point(const char *path, bool directory);
/* Attaches at an absolute path that a guest may have shaped, making what is missing of it. */
int attach_inside(int mounts, const char *path, bool directory);
/* Takes the option string's format. */
int mount_overlay(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Shows the host's path, if it has one, read-only at the same place beneath "root". */
int mirror_host_path(const char *path);
/* No device can be opened through the mounts that lie beneath "root" so far. */
int forbid_devices(void);
/* Makes every mount beneath "root" read-only, in one call.  "root" itself stays writable. */
int seal_mirrors(void);
