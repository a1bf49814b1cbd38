# A package named canary for each package manager, on a loopback server that the user's settings name.
# Each package has a library and, where it can, a program.  Both say "installed".
# shellcheck disable=SC2016 # Single quotes hold the variables of other languages.
# shellcheck disable=SC2154 # common.bash sets scratch and port.
load languages

TOKEN=publishing-token

# open_registry PROGRAM...: serves $site at $url.  As the proxy, the server refuses every other host.
open_registry() {
	needs "$@"
	site=$scratch/site
	mkdir "$site" "$scratch/source" && chmod 755 "$scratch"
	serve files.py "$site"
	url=http://127.0.0.1:$port
	export https_proxy=$url http_proxy=$url no_proxy=127.0.0.1
	unset XDG_CONFIG_HOME CARGO_HOME COMPOSER_HOME GOPROXY GOSUMDB npm_config_registry NPM_CONFIG_REGISTRY
}

# write FILE LINE...
write() {
	mkdir -p "$(dirname "$1")" && printf '%s\n' "${@:2}" >"$1"
}

pip_registry() {
	open_registry pip
	mkdir "$site/canary" && (cd "$site/canary" && make_wheel)
	export PIP_INDEX_URL=$url
}

npm_registry() {
	local name source=$scratch/source
	open_registry npm
	write "$source/package/index.js" 'module.exports = "installed"'
	write "$source/package/cli.js" '#!/usr/bin/env node' 'console.log(require("./index"))'
	for name in canary @team/canary; do
		write "$source/package/package.json" "{\"name\": \"$name\", \"version\": \"1.0.0\", \"bin\": {\"${name//[@\/]/}\": \"cli.js\"}}"
		mkdir -p "$(dirname "$site/${name%%/*}.npm/$name")"
		tar -czf "$site/${name%%/*}.tgz" -C "$source" package
		$JQ --arg tarball "$url/${name%%/*}.tgz" '{name, "dist-tags": {latest: .version}, versions: {(.version): (.dist = {$tarball})}}' \
			"$source/package/package.json" >"$site/${name%%/*}.npm/$name"
	done
	write ~/.npmrc "registry=$url/canary.npm/" "@team:registry=$url/@team.npm/" "${url#http:}/:_authToken=$TOKEN"
}

go_registry() {
	local module=canary.invalid/canary
	open_registry go
	write "$scratch/source/$module@v1.0.0/go.mod" "module $module"
	write "$scratch/source/$module@v1.0.0/word.go" 'package canary' 'const Word = "installed"'
	write "$scratch/source/$module@v1.0.0/cmd/canary/main.go" 'package main' 'func main() { println("installed") }'
	write "$site/$module/@v/list" v1.0.0
	write "$site/$module/@v/v1.0.0.info" '{"Version": "v1.0.0"}'
	write "$site/$module/@v/v1.0.0.mod" "module $module"
	(cd "$scratch/source" && python3 -c 'import pathlib, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as made:
    for path in pathlib.Path().rglob("*"):
        path.is_dir() or made.write(path)' "$site/$module/@v/v1.0.0.zip")
	write ~/.config/go/env "GOPROXY=$url" GOSUMDB=off
}

# Older versions of cargo read an index only from git, so sandboxes need --mount "$site/index".
cargo_registry() {
	local source=$scratch/source/canary-1.0.0
	open_registry cargo git
	write "$source/Cargo.toml" '[package]' 'name = "canary"' 'version = "1.0.0"'
	write "$source/src/lib.rs" 'pub const WORD: &str = "installed";'
	write "$source/src/main.rs" 'fn main() { println!("installed") }'
	tar -czf "$site/canary.crate" -C "$source/.." canary-1.0.0
	write "$site/index/config.json" "{\"dl\": \"$url/{crate}.crate\"}"
	write "$site/index/ca/na/canary" \
		"{\"name\": \"canary\", \"vers\": \"1.0.0\", \"deps\": [], \"features\": {}, \"cksum\": \"$(sha256sum <"$site/canary.crate" | cut -c-64)\"}"
	(cd "$site/index" && git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm index)
	write ~/.cargo/config.toml '[registry]' "token = \"$TOKEN\"" '[source.crates-io]' "replace-with = 'ours' # $TOKEN" \
		'[source.ours]' "registry = \"file://$site/index\"" '[registries.ours-too]' "token = \"$TOKEN\""
}

gem_registry() {
	open_registry gem bundle
	write "$scratch/source/lib/canary.rb" 'WORD = "installed"'
	write "$scratch/source/bin/canary" '#!/usr/bin/env ruby' 'puts "installed"'
	mkdir -p "$site/gems" "$site/quick/Marshal.4.8"
	(cd "$scratch/source" && ruby -rrubygems/package -e '
		spec = Gem::Specification.new("canary", "1.0") { |s|
			s.summary, s.authors, s.files, s.executables = "A", ["a"], ["lib/canary.rb"], ["canary"] }
		Gem::Package.build(spec, true, false, "#{ARGV[0]}/gems/canary-1.0.gem")
		Dir.chdir(ARGV[0])
		File.binwrite("quick/Marshal.4.8/canary-1.0.gemspec.rz", Zlib.deflate(Marshal.dump(spec)))
		all = [["canary", spec.version, "ruby"]]
		{specs: all, latest_specs: all, prerelease_specs: []}.each { |name, list|
			File.binwrite("#{name}.4.8.gz", Zlib.gzip(Marshal.dump(list))) }' "$site")
	write ~/.gemrc ':sources:' "- $url/" ":rubygems_api_key: $TOKEN"
	write ~/.bundle/config --- "BUNDLE_MIRROR__HTTPS://GEMS__INVALID/: \"$url/\"" "BUNDLE_GEMS__INVALID: \"$TOKEN\""
}

composer_registry() {
	open_registry composer
	write "$scratch/source/canary/word.php" '<?php const WORD = "installed";'
	write "$scratch/source/canary/canary" '#!/usr/bin/env php' installed
	tar -cf "$site/canary.tar" -C "$scratch/source" canary
	$JQ -n --arg url "$url/canary.tar" '{packages: {"team/canary": {"1.0.0": {name: "team/canary", version: "1.0.0",
		bin: ["canary"], autoload: {files: ["word.php"]}, dist: {type: "tar", $url}}}}}' >"$site/packages.json"
	write ~/.config/composer/config.json "$($JQ -n --arg url "$url" --arg token "$TOKEN" '{
		config: {"secure-http": false, "github-oauth": {"a.invalid": $token}},
		repositories: {ours: {type: "composer", $url, options: {http: {header: [$token]}}}, "packagist.org": false}}')"
}

cpan_registry() {
	local source=$scratch/source/Canary-1.0
	open_registry cpanm make
	write "$source/lib/Canary.pm" 'package Canary; our $VERSION = "1.0"; sub word { "installed" } 1;'
	write "$source/canary" '#!perl' 'print "installed\n";'
	write "$source/Makefile.PL" 'use ExtUtils::MakeMaker; WriteMakefile(NAME => "Canary", VERSION => "1.0", EXE_FILES => ["canary"]);'
	mkdir -p "$site"/{modules,authors/id/A/AB/ABC}
	tar -czf "$site/authors/id/A/AB/ABC/Canary-1.0.tar.gz" -C "$source/.." Canary-1.0
	printf 'File: 02packages.details.txt\n\nCanary 1.0 A/AB/ABC/Canary-1.0.tar.gz\n' | gzip >"$site/modules/02packages.details.txt.gz"
	export PERL_CPANM_OPT="--local-lib=/nonexistent/$TOKEN --mirror $url --mirror-only"
}

# Maven's plugins are packages too, so the canary is a parent project, which needs none.
maven_registry() {
	open_registry mvn
	write "$site/team/canary/1/canary-1.pom" '<project><modelVersion>4.0.0</modelVersion><groupId>team</groupId>' \
		'<artifactId>canary</artifactId><version>1</version><packaging>pom</packaging></project>'
	write ~/.m2/settings.xml '<settings>' "<servers><server><id>ours</id><password>$TOKEN</password></server></servers>" \
		'<mirrors><!-- <mirror><mirrorOf>*</mirrorOf><url>http://127.0.0.1:1/</url></mirror> -->' \
		'<mirror><id>ours</id>' "<url>$url</url>" '<mirrorOf>*</mirrorOf></mirror></mirrors></settings>'
}
