//! What rules may read of HTTP.

crate::field::fields! {
    Http {
        HttpRequestLine: Http, REQUEST;
        HttpMethod: Http, REQUEST;
        HttpUri: Http, REQUEST;
        HttpUriRaw: Http, REQUEST;
        HttpProtocol: Http, EITHER;
        HttpResponseLine: Http, RESPONSE;
        HttpStatCode: Http, RESPONSE;
        HttpStatMsg: Http, RESPONSE;
        HttpStart: Http, EITHER;
        HttpHeader: Http, EITHER;
        HttpHeaderRaw: Http, EITHER;
        HttpHeaderNames: Http, EITHER;
        /// Once for each header.
        HttpRequestHeader: Http, REQUEST, repeats;
        /// Once for each header.
        HttpResponseHeader: Http, RESPONSE, repeats;
        HttpHost: Http, REQUEST;
        HttpHostRaw: Http, REQUEST;
        HttpUserAgent: Http, REQUEST;
        HttpCookie: Http, EITHER;
        HttpAccept: Http, REQUEST;
        HttpAcceptEnc: Http, REQUEST;
        HttpAcceptLang: Http, REQUEST;
        HttpReferer: Http, REQUEST;
        HttpConnection: Http, EITHER;
        HttpContentLen: Http, EITHER;
        HttpContentType: Http, EITHER;
        HttpContentRange: Http, RESPONSE;
        HttpLocation: Http, RESPONSE;
        HttpServer: Http, RESPONSE;
    }
}
