/* What package managers need in a setup, where root is the only user and no one can answer. */
#include <fcntl.h>
#include <string.h>

#include "base/os.h"
#include "local/setup/root/root.h"

#define APT_CONFIG "/tmp/.sbx-apt.conf"

void
root_add_variables(struct strvec *env)
{
	static const char *const pairs[] = { "USER=root", "LOGNAME=root",
		"DEBIAN_FRONTEND=noninteractive", ("APT_CONFIG=" APT_CONFIG) };

	for (size_t i = 0; i < COUNT(pairs); i++)
		strvec_add(env, pairs[i]);
}

/* Java and ssh find the home directory here, and not in HOME. */
static int
move_home(const struct sbx *box, const struct setup *layer, struct error *err)
{
	FD_AUTO int file =
	    tree_open_beneath(layer->directory, LAYER_WHOLE_ROOT "/etc/passwd", O_RDONLY);
	BUF_AUTO struct buf old = { 0 };
	const char *home =
	    read_all(file, 1 << 20, &old) < 0 ? NULL : strstr(buf_string(&old), ":/root:");

	if (!home)
		return 0;

	AUTO_FREE char *text = xformat(
	    "%.*s:" GUEST_HOME "%s", (int)(home - old.data), old.data, home + strlen(":/root"));

	return box_put_bytes(box, "/etc/passwd", text, strlen(text), 0644, err);
}

int
root_prepare(const struct sbx *box, const struct setup *layer, struct error *err)
{
	/* apt would check that it has really become the user _apt. */
	static const char config[] = "APT::Sandbox::User \"root\";\n";
	/* This status keeps a package from starting its service. */
	static const char policy[] = "#!/bin/sh\nexit 101\n";
	FD_AUTO int dpkg =
	    tree_open_beneath(layer->directory, LAYER_WHOLE_ROOT "/usr/bin/dpkg", O_PATH);

	if (move_home(box, layer, err) < 0 ||
	    box_put_bytes(box, APT_CONFIG, config, strlen(config), 0644, err) < 0)
		return -1;
	return dpkg < 0
	    ? 0
	    : box_put_bytes(box, "/usr/sbin/policy-rc.d", policy, strlen(policy), 0755, err);
}
