//! What rules may read of HTTP/2, besides the fields that it shares with HTTP/1.

crate::field::fields! {
    Http2 {
        /// Four bytes.
        Http2Stream: Http2, EITHER;
        /// One byte, of any frame but DATA.
        Http2FrameType: Http2, EITHER, repeats;
        /// Empty. The message has a DATA frame.
        Http2HasData: Http2, EITHER;
        /// Four bytes.
        Http2ErrorCode: Http2, EITHER;
        /// One byte: the weight.
        Http2Priority: Http2, EITHER;
        /// Four bytes: the increment.
        Http2Window: Http2, EITHER;
        /// Four bytes: a new size of the header table.
        Http2SizeUpdate: Http2, EITHER, repeats;
        /// Two bytes of identifier, and four of value.
        Http2Setting: Http2, EITHER, repeats;
        Http2HeaderName: Http2, EITHER, repeats;
        /// Four bytes of the name's length, the name, and the value.
        Http2Header: Http2, EITHER, repeats;
    }
    events of Http2 {
        Http2InvalidClientMagic: "invalid_client_magic";
        Http2InvalidFrameLength: "invalid_frame_length";
        Http2InvalidFrameData: "invalid_frame_data";
        Http2InvalidHeader: "invalid_header";
        Http2HeadTooLong: "reassembly_limit_reached";
        Http2StreamIdReuse: "stream_id_reuse";
        Http2TooManyStreams: "too_many_streams";
        Http2AuthorityHostMismatch: "authority_host_mismatch";
        Http2UserInfoInUri: "userinfo_in_uri";
    }
    frames of Http2 {
        Http2PduFrame: "pdu";
        Http2HeaderFrame: "hdr";
        Http2DataFrame: "data";
    }
}
