//! The words that keep their spelling.

use std::collections::HashSet;
use std::sync::LazyLock;

const KEYWORDS: &str = "async await break case catch class const continue debugger default delete do \
    else enum export extends false finally for function if import in instanceof let new null of \
    return static super switch this throw true try typeof var void while with yield";

/// ECMAScript's globals, and those of browsers and of Windows' script host.
const BUILT_IN: &str = "Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Boolean DataView \
    Date Error EvalError Float32Array Float64Array Function Infinity Int16Array Int32Array Int8Array \
    Intl JSON Map Math NaN Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set \
    SharedArrayBuffer String Symbol SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array \
    Uint8ClampedArray WeakMap WeakRef WeakSet WebAssembly arguments decodeURI decodeURIComponent \
    encodeURI encodeURIComponent escape eval globalThis isFinite isNaN parseFloat parseInt undefined \
    unescape ActiveXObject Blob CollectGarbage DOMParser Enumerator Event FileReader FormData Image \
    MutationObserver TextDecoder TextEncoder URL WScript WebSocket Worker XMLHttpRequest \
    addEventListener alert atob btoa clearInterval clearTimeout confirm console crypto document fetch \
    history localStorage location navigator performance postMessage prompt screen sessionStorage \
    setInterval setTimeout window";

/// Of objects that a script has without naming their class.
const COMMON_PROPERTIES: &str = "__defineGetter__ __defineSetter__ __proto__ addEventListener \
    appendChild apply bind buffer call callee caller charAt charCodeAt codePointAt concat constructor \
    createElement exec fill filter forEach getAttribute getElementById getElementsByTagName \
    hasOwnProperty includes indexOf innerHTML join lastIndexOf length map match outerHTML pop \
    prototype push querySelector reduce removeChild repeat replace replaceAll reverse search \
    setAttribute shift slice sort splice split substr substring test then toLowerCase toString \
    toUpperCase trim unshift valueOf";

static SETS: LazyLock<[HashSet<&[u8]>; 3]> = LazyLock::new(|| {
    [KEYWORDS, BUILT_IN, COMMON_PROPERTIES]
        .map(|words| words.split(' ').map(str::as_bytes).collect())
});

pub(super) fn is_keyword(word: &[u8]) -> bool {
    SETS[0].contains(word)
}

pub(super) fn is_built_in(word: &[u8]) -> bool {
    SETS[1].contains(word)
}

pub(super) fn is_common_property(word: &[u8]) -> bool {
    SETS[2].contains(word)
}
