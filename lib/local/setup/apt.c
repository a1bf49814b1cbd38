/* What apt and dpkg need in a setup, where root is the only user and no one can answer. */
#include <string.h>

#include "local/setup/setup.h"

#define CONFIG "/tmp/.sbx-apt.conf"

void
apt_add_variables(struct strvec *env)
{
	static const char *const pairs[] = { "USER=root", "LOGNAME=root",
		"DEBIAN_FRONTEND=noninteractive", ("APT_CONFIG=" CONFIG) };

	for (size_t i = 0; i < COUNT(pairs); i++)
		strvec_add(env, pairs[i]);
}

int
apt_prepare(const struct sbx *box, const struct setup *layer, struct error *err)
{
	/* apt would check that it has really become the user _apt. */
	static const char config[] = "APT::Sandbox::User \"root\";\n";
	/* This status keeps a package from starting its service. */
	static const char policy[] = "#!/bin/sh\nexit 101\n";

	if (box_put_bytes(box, CONFIG, config, strlen(config), 0644, err) < 0)
		return -1;
	return setup_has(layer, LAYER_WHOLE_ROOT "/usr/bin/dpkg")
	    ? box_put_bytes(box, "/usr/sbin/policy-rc.d", policy, strlen(policy), 0755, err)
	    : 0;
}
