# The proxy's rules.  These tests only parse the addresses, and never connect to one.
load unit

@test "only addresses on the internet count as public" {
	for address in 1.1.1.1 9.255.255.255 11.0.0.0 100.63.0.1 100.128.0.1 172.15.0.1 172.32.0.1 223.0.0.1 \
		2606:4700::1 2a00::1 ::ffff:8.8.8.8 64:ff9b::808:808; do
		prints yes rules public $address
	done
	for address in 0.0.0.0 127.0.0.1 127.255.0.1 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 \
		169.254.169.254 100.64.0.1 100.127.255.255 168.63.129.16 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00:ec2::254 \
		fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:a00:1::1 2001::1 2001:db8::1; do
		prints no rules public $address
	done
}

@test "a rule covers its own host or subdomains, and ports 80 and 443 unless it names one" {
	answers 'name name no no no' rules match a.org a.org:443 A.ORG.:80 a.org:22 b.a.org:443 xa.org:443
	answers 'wildcard wildcard no no no no' rules match '*.a.org:8080' \
		b.a.org:8080 c.b.a.org:8080 a.org:8080 xa.org:8080 b.a.org.evil:8080 b.a.org:443
	answers 'name no' rules match '[0:0::1]:80' '[::1]:80' '[::2]:80'
}
