# Each package manager installs in a setup from the user's registry, and the loop suggests such a setup.
# bats file_tags=slow
load registries

# installs LINE CHECK OPTION...: the check prints "installed" after the setup, which sees no token.
installs() {
	expect 0 sbx-exec --new --raw "${@:3}" --setup "{ env; find /tmp ~ -type f -exec cat {} +; } >seen; $1" -c "{ $2; } 2>&1"
	[[ $(sort -u <<<"$output") == installed ]]
	refute grep -r "$TOKEN" "$SBX_CACHE_DIR"
}

# suggests OPTIONS CHECK OPTION...: the loop suggests these options for ./shop, and with them the check passes.
suggests() {
	local loop=(sbx-loop --repo shop --attempts 1 --no-judge --check "$2" "${@:3}" task) pasted
	model 'I do not know.'
	expect 1 "${loop[@]}"
	pasted=$(sed -n "s/^sbx-loop: .* lack a dependency.*, add: //p" <<<"$stderr")
	# shellcheck disable=SC2053 # This is a pattern.
	[[ $pasted == $1 ]]
	expect 1 bash -c "\"\$@\" $pasted" bash "${loop[@]}"
	[[ $stderr == *'the check passes already'* ]]
}

@test "pip: the suggestion names the requirements, also in a subdirectory, but no link" {
	pip_registry
	write shop/back/requirements-dev.txt '-r base.txt' && write shop/back/base.txt canary
	write secret absent && ln -s ../secret shop/requirements.txt
	suggests "--setup-file shop/back/requirements-dev.txt --setup '(cd back && pip install -r requirements-dev.txt)'" \
		'python -c "import canary"'
}

@test "pip: the dependencies of a pyproject.toml that cannot be built are installed" {
	pip_registry
	write shop/pyproject.toml '[project]' 'name = "shop"' 'dependencies = ["canary>=1"]'
	suggests '--setup-file shop/pyproject.toml --setup-net --setup *' 'python -c "import canary"' --allow other.invalid
}

@test "pip: the host's matplotlib serves until a new NumPy shadows the one that it was built for" {
	pip_registry
	[[ -d /usr/lib/python3/dist-packages/matplotlib ]] || lacking python3-matplotlib
	mkdir "$site"/{matplotlib,numpy} && (cd "$site/matplotlib" && make_wheel matplotlib)
	(cd "$site/numpy" && make_wheel numpy && touch core.so && python3 -c \
		'import zipfile; zipfile.ZipFile("numpy-1-py3-none-any.whl", "a").write("core.so")')
	installs 'pip install -q matplotlib && test ! -e ~/.local && python -m pip install -q numpy==1' \
		'python -c "import matplotlib, numpy; print(matplotlib.WORD); print(numpy.WORD)"'
}

@test "pip: a setup's part of a namespace package comes before the host's" {
	pip_registry
	[[ -d /usr/lib/python3/dist-packages/mpl_toolkits ]] || lacking python3-matplotlib
	mkdir "$site/canary3d" && (cd "$site/canary3d" && make_wheel canary3d && python3 -c 'import zipfile
zipfile.ZipFile("canary3d-1-py3-none-any.whl", "a").writestr("mpl_toolkits/mplot3d/__init__.py", "print(\"installed\")")')
	installs 'pip install -q canary3d' 'python -c "import mpl_toolkits.mplot3d, mpl_toolkits.axes_grid1"'
}

@test "nothing is suggested for another failure, for a project without a manifest, or beside a --setup" {
	needs_sandbox
	model 'No.' 'No.' 'No.'
	loop() { expect 1 sbx-loop --repo shop --attempts 1 "$@" task && [[ $stderr != *dependency* ]]; }
	write shop/a.py ''
	loop --check 'python -c "import canary"'
	write shop/requirements.txt canary
	loop --check 'python -c "import a.b"'
	loop --check 'python -c "import canary"' --setup true
}

@test "npm installs globally, with a scope's own registry" {
	npm_registry
	installs 'npm install -g canary @team/canary' 'canary; teamcanary; node -p "require(\"canary\")"'
}

@test "npm: the suggestion uses the lock file" {
	npm_registry
	write shop/package.json '{"dependencies": {"canary": "1"}}'
	write shop/package-lock.json "{\"lockfileVersion\": 3, \"packages\": {\"\": $(<shop/package.json),
		\"node_modules/canary\": {\"version\": \"1.0.0\", \"resolved\": \"$url/canary.tgz\"}}}"
	write shop/test.mjs 'import "canary"'
	suggests "--setup-file shop/package-lock.json --setup-file shop/package.json --setup 'npm ci'" 'node test.mjs'
	fails setup_failed --setup-file sbx-create --setup 'npm ci'
}

@test "go installs a program, and the suggestion downloads a project's modules" {
	go_registry
	installs 'go install canary.invalid/canary/cmd/canary@v1.0.0' canary
	write shop/go.mod 'module shop' 'go 1.18' 'require canary.invalid/canary v1.0.0'
	write shop/main.go 'package main' 'import "canary.invalid/canary"' 'func main() { println(canary.Word) }'
	suggests '--setup-file shop/go.mod --setup *' 'go run .'
}

@test "cargo installs a program, and the suggestion sends the project without what is hidden" {
	cargo_registry
	installs 'cargo install canary' canary --mount "$site/index"
	write shop/Cargo.toml '[package]' 'name = "shop"' 'version = "1.0.0"' '[dependencies]' 'canary = "1"'
	write shop/src/main.rs 'extern crate canary; fn main() { println!("{}", canary::WORD) }'
	write shop/docs/private '' && write shop/docs/public ''
	suggests "--setup-file shop/Cargo.toml --setup-file shop/docs/public --setup-file shop/src --setup 'cargo fetch'" \
		'cargo check --offline' --mount "$site/index" --exclude shop/docs/private
}

@test "gem installs globally, and the suggestion runs bundler through the user's mirror" {
	gem_registry
	installs 'gem install -N canary' 'canary; ruby -rcanary -e "puts WORD"'
	write shop/Gemfile 'source "https://gems.invalid"' 'gem "canary"'
	suggests "--setup-file shop/Gemfile --setup 'bundle install'" 'bundle exec canary'
}

@test "composer installs globally, and the suggestion installs in the project" {
	composer_registry
	installs 'composer global require team/canary' canary
	write shop/composer.json '{"require": {"team/canary": "1.0.0"}}'
	write shop/test.php '<?php require "vendor/autoload.php"; echo WORD;'
	suggests "--setup-file shop/composer.json --setup 'composer install'" 'php test.php'
}

@test "cpanm installs globally, and the suggestion reads a cpanfile" {
	cpan_registry
	installs 'cpanm --notest Canary' 'canary; perl -MCanary -le "print Canary::word"'
	write shop/cpanfile 'requires "Canary";'
	suggests '--setup-file shop/cpanfile --setup *' 'perl -MCanary -e 1'
}

@test "maven downloads through the user's mirror, and later finds that without it" {
	maven_registry
	write pom.xml '<project><modelVersion>4.0.0</modelVersion><artifactId>shop</artifactId>' \
		'<parent><groupId>team</groupId><artifactId>canary</artifactId><version>1</version></parent></project>'
	installs 'mvn -q validate' 'mvn -q validate >/dev/null 2>&1 && echo installed' --setup-file pom.xml
}

@test "maven uses the login in a mirror's address, and the cached setup does not hold it" {
	maven_registry && ln -s . "$site/private"
	sed -i "s|$url|http://me:a\&amp;b%40c@127.0.0.1:$port/private|" ~/.m2/settings.xml
	write pom.xml '<project><modelVersion>4.0.0</modelVersion><artifactId>shop</artifactId>' \
		'<parent><groupId>team</groupId><artifactId>canary</artifactId><version>1</version></parent></project>'
	expect 0 sbx-exec --new --raw --setup-file pom.xml \
		--setup 'mvn -q validate && ! mvn -q team:absent:1:goal >/dev/null' -c 'find ~/.m2 -type f'
	[[ $output == *canary-1.pom* && $output == *.lastUpdated* ]]
	refute grep -rE 'b(%40|@)c' "$SBX_CACHE_DIR"
}

@test "a setup in an image gets the host's certificates, and none of the variables for a read-only system" {
	needs_sandbox && make_image
	bundle=/etc/ssl/certs/ca-certificates.crt
	PIP_CERT=$bundle SSL_CERT_DIR=/etc/ssl/certs expect 0 sbx-exec --new --raw --image image \
		--setup 'cat "$PIP_CERT" "$NODE_EXTRA_CA_CERTS" >roots' -c 'cat roots; echo "$GEM_HOME$npm_config_prefix"'
	[[ $output == "$(cat "$bundle" "${NODE_EXTRA_CA_CERTS:-${SSL_CERT_FILE:-$bundle}}")" ]]
}
