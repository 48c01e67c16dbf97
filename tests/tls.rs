//! HTTPS and `wss`.

use std::fs;

use crate::support::{ADMIN, Home, Running, assert_fails, eventually, sparkcast, tally};

/// Writes a certificate for localhost and its key, and the authority that signed it as `trusted`.
fn issue(home: &Home, trusted: &str) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, trusted);
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
            .unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new(["localhost".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    for (name, pem) in [
        (trusted, authority.pem()),
        ("key.pem", key.serialize_pem()),
        ("cert.pem", certificate.pem()),
    ] {
        fs::write(home.path(name), pem).unwrap();
    }
}

#[test]
fn clients_and_viewers_speak_tls_check_the_certificate_and_get_a_renewed_one() {
    let home = Home::new();
    issue(&home, "second.pem");
    issue(&home, "first.pem");
    let serve = |key| {
        let mut command =
            home.serve(&["--token", ADMIN, "--tls-cert", "cert.pem", "--tls-key", key]);
        command.current_dir(home.path(""));
        command
    };
    assert_fails(&mut serve("first.pem"), 1, "no PEM private key");
    let server = home.start(&mut serve("key.pem"));
    let root = format!("https://{}", server.address.replace("127.0.0.1", "localhost"));
    let trusting = |authority: &str, arguments: &[&str]| {
        let mut command = sparkcast(arguments);
        command.env("SSL_CERT_FILE", home.path(authority)).env_remove("SSL_CERT_DIR");
        command.env("SPARKCAST_SERVER", &root).env("SPARKCAST_TOKEN", ADMIN);
        command
    };
    let created =
        Running::start(&mut trusting("first.pem", &["spawn", "s", "swarm", "--json"])).json();
    let view = [
        "view",
        &format!("{root}/view/s"),
        "--headless",
        "--tick",
        &created["tick"].to_string(),
        "--json",
    ];
    assert_eq!(tally(&Running::start(&mut trusting("first.pem", &view)).json()).0, 10_000);
    assert_fails(&mut trusting("second.pem", &view), 1, "certificate");
    assert_fails(&mut trusting("second.pem", &["ls"]), 1, "certificate");

    issue(&home, "third.pem");
    let is_trusted =
        || Running::start(&mut trusting("third.pem", &["health"])).output().status.success();
    eventually("the new certificate is served", || is_trusted().then_some(()));
}
