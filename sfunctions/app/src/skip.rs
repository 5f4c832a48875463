//! The reasons for which something stays out of the buffers.

pass_counters::counters! {
    /// What a parser could not hand over for inspection.
    pub enum Skip {
        Unparsed => "app.unparsed_bytes", "bytes did not parse as their protocol and met raw rules only", "";
        Http2 => "app.http2_flows", "directions of HTTP/2 flows lost their framing, and met raw rules only until a frame was found", "";
        Http2Heads => "app.http2.damaged_heads", "HTTP/2 heads had headers that could not be decoded", "";
        Http2Streams => "app.http2.abandoned_streams", "HTTP/2 streams were ended early, since too many were open", "";
        HttpHead => "app.http.head_bytes", "bytes of overlong HTTP heads met raw rules only", "";
        HttpTrailer => "app.http.trailer_bytes", "bytes of HTTP trailers met raw rules only", "";
        HttpEncoding => "app.http.unknown_encodings", "HTTP bodies were inspected still compressed (not gzip, deflate, Brotli or zstd, or over two layers)", "";
        HttpBroken => "app.http.broken_bodies", "compressed HTTP bodies were inspected only up to an error or a gap", "";
        HttpBomb => "app.http.compression_bombs", "compressed HTTP bodies were inspected only up to the limit on their growth", "raise --set app-layer.protocols.http.decompression-ratio or decompression-size";
        HttpMultipart => "app.http.unopened_multiparts", "HTTP uploads had too long a boundary, and were inspected as one file", "";
        HttpPipeline => "app.http.forgotten_requests", "HTTP requests had too many unanswered ones beside them, so a response's file name or framing may be wrong", "";
        HttpLateBody => "app.http.late_body_bytes", "bytes of HTTP bodies that began before any rule read bodies met raw rules only", "";
        SipMalformed => "app.sip.malformed", "SIP messages were malformed, cut short or overlong", "";
        MqttMalformed => "app.mqtt.malformed", "MQTT messages were malformed, cut short or overlong", "";
        SnmpMalformed => "app.snmp.malformed", "SNMP messages were malformed or cut short", "";
        DhcpMalformed => "app.dhcp.malformed", "DHCP messages were malformed or cut short", "";
        TftpMalformed => "app.tftp.malformed", "TFTP messages were malformed or cut short", "";
        IkeMalformed => "app.ike.malformed", "IKE messages were malformed or cut short", "";
        ModbusMalformed => "app.modbus.malformed", "Modbus messages were malformed or cut short", "";
        Dnp3Malformed => "app.dnp3.malformed", "DNP3 messages were malformed or cut short", "";
        EnipMalformed => "app.enip.malformed", "EtherNet/IP messages were malformed or cut short", "";
        RfbMalformed => "app.rfb.malformed", "RFB messages were malformed, cut short or overlong", "";
        Forgotten => "app.forgotten", "open SMB, DCERPC or NFS calls, handles or files gave way to newer ones", "";
        FileHoles => "app.file_holes", "holes in SMB or NFS files were skipped", "";
        DcerpcMalformed => "app.dcerpc.malformed", "DCERPC PDUs were malformed or cut short", "";
        DcerpcStub => "app.dcerpc.stub_bytes", "bytes of overlong DCERPC calls met raw rules only", "";
        SmbMalformed => "app.smb.malformed", "SMB commands were malformed or cut short", "";
        SmbTransformed => "app.smb.transformed_bytes", "bytes of encrypted or compressed SMB met raw rules only", "";
        Krb5Malformed => "app.krb5.malformed", "Kerberos messages were malformed, cut short or overlong", "";
        NfsMalformed => "app.nfs.malformed", "NFS messages were malformed or cut short", "";
        NfsUnread => "app.nfs.unread", "NFS messages were encrypted, answered an unseen call, or were read only up to an unknown operation", "";
        LongLines => "app.long_line_bytes", "bytes of overlong SMTP or FTP lines and replies met raw rules only", "";
        MailHead => "app.smtp.head_bytes", "bytes of overlong mail headers and lists of recipients met raw rules only", "";
        MailDepth => "app.smtp.unopened_multiparts", "multiparts were nested too deep, or had too long a boundary, and were inspected as one file", "";
        MailDoubtful => "app.smtp.doubtful_ends", "lone dots beside a bare line feed were not taken for the end of a mail", "";
        FtpRefused => "app.ftp.refused_pinholes", "FTP data connections were announced at a third address or a port below 1024, and got no pinhole", "";
        DnsMalformed => "app.dns.malformed", "DNS messages were malformed or cut short", "";
        Script => "app.scripts.over_limit", "files had JavaScript that was normalised only in part, because of its names or its nesting", "";
        QuicUnread => "app.quic.unread", "QUIC Initial packets could not be decrypted, were malformed, or left a hello unfinished", "";
        SshMalformed => "app.ssh.malformed", "SSH key exchange offers were malformed, cut short or overlong", "";
        TlsMalformed => "app.tls.malformed", "TLS hellos or certificates were malformed, cut short or overlong", "";
    }
}
