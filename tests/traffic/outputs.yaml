# Both engines read this after the benchmark's configuration. It asks for what Suricata's stock one does.
stats: {enabled: yes}
outputs:
  - fast: {enabled: yes, filename: fast.log}
  - eve-log:
      enabled: yes
      filename: eve.json
      community-id: yes
      types:
        - alert: {payload: yes, payload-printable: yes, packet: yes}
        - http: {extended: yes}
        - tls: {extended: yes, ja4: on}
        - files: {force-hash: [md5, sha1, sha256]}
        - dcerpc
        - dhcp
        - dns
        - drop
        - flow
        - ftp
        - http2
        - ike
        - krb5
        - mqtt
        - nfs
        - quic
        - sip
        - smb
        - smtp
        - snmp
        - ssh
        - stats
        - tftp
