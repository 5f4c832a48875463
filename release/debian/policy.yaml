# The policy of a device without a controller: /usr/share/doc/pass-ips/docs/policies.md
# `systemctl reload pass-agent` applies a change to it, or to the rules.

# Nothing is dropped yet. Remove this line once the log shows only what you want dropped.
audit: true

policies:
  - {name: everything, chain: [sfw, ids]}
default: allow
