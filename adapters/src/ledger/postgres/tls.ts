// A connection with TLS verifies the server's certificate and name, unless its URL asks for less in so many words.

const WITH_CA = "sslmode=verify-full&sslrootcert=FILE";

/** By Node's code for the error, or by the message where there is no telling code. */
const MENDS: [sign: RegExp, mend: string][] = [
  [
    /^(SELF_SIGNED_CERT_IN_CHAIN|DEPTH_ZERO_SELF_SIGNED_CERT|UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)|CERT_(UNTRUSTED|SIGNATURE_FAILURE))/,
    `The server's TLS certificate is not signed by a certificate authority (CA) that this process trusts. Download the provider's CA certificate as PEM, and name it in the URL: ${WITH_CA}.`,
  ],
  [
    /^ERR_TLS_CERT_ALTNAME_INVALID/,
    "The server's TLS certificate is for another name. Put that name in the URL. If the CA signs for your server alone, uselibpqcompat=true&sslmode=verify-ca&sslrootcert=FILE checks the CA and not the name.",
  ],
  [
    /^CERT_(HAS_EXPIRED|NOT_YET_VALID)/,
    "A TLS certificate of the server or of its CA is not valid today. Check this machine's clock, and then renew the certificate, or download the CA's again.",
  ],
  [
    /does not support SSL/,
    "The URL asks for TLS. Turn `ssl` on at the server or, on a network that you trust, write sslmode=disable.",
  ],
  [
    /^28000 .*valid client certificate|^ERR_SSL_.*ALERT_(UNKNOWN_CA|CERTIFICATE|BAD_CERTIFICATE)/,
    "The server wants a TLS certificate of this client, from a CA that it trusts. Name it in the URL: sslcert=FILE&sslkey=FILE.",
  ],
  [
    /^(28000|08P01) .*(no encryption|SSL off|SSL.* required|insecure)/,
    `The server takes no connection without TLS from here. Add ${WITH_CA} to the URL, with the provider's CA certificate, or without sslrootcert if its CA is a public one.`,
  ],
];

export const mendOfTls = (code: string, message: string): string | undefined =>
  MENDS.find(([sign]) => sign.test(`${code} ${message}`))?.[1];

/**
 * Spells out the full verification that pg 8 gives these modes. Left as they are, it prints a long warning, since a
 * later pg is to verify less for them.
 */
export const withFullVerification = (url: string): string =>
  /[?&]uselibpqcompat=true(&|$)/.test(url)
    ? url
    : url.replace(/([?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/g, "$1verify-full");
