//! TLS from files, which are read again when a renewal changes them.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::RwLock;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::base::{Error, Tls, in_file};

type Stamps = [Option<SystemTime>; 2];

pub(crate) struct Certificates {
    files: Tls,
    loaded: RwLock<(TlsAcceptor, Stamps)>,
}

impl Certificates {
    pub fn load(files: Tls) -> Result<Certificates, Error> {
        let stamps = stamps(&files);
        Ok(Certificates { loaded: RwLock::new((read(&files)?, stamps)), files })
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.loaded.read().0.clone()
    }

    pub fn refresh(&self) {
        let stamps = stamps(&self.files);
        if std::mem::replace(&mut self.loaded.write().1, stamps) == stamps {
            return;
        }
        match read(&self.files) {
            Ok(acceptor) => {
                self.loaded.write().0 = acceptor;
                tracing::info!("serving the new certificate");
            }
            Err(error) => tracing::warn!(%error, "keeping the old certificate"),
        }
    }
}

fn stamps(files: &Tls) -> Stamps {
    [&files.certificate, &files.key].map(|path| path.metadata().and_then(|it| it.modified()).ok())
}

fn read(Tls { certificate, key }: &Tls) -> Result<TlsAcceptor, Error> {
    let chain =
        CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.map_err(in_file(certificate))?;
    if chain.is_empty() {
        return Err(in_file(certificate)("it holds no PEM certificate"));
    }
    let private = PrivateKeyDer::from_pem_file(key);
    let private = private.map_err(|error| in_file(key)(format!("no PEM private key: {error}")))?;
    let config = rustls::ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, private));
    let config = config
        .map_err(|error| in_file(key)(format!("it does not suit the certificate: {error}")))?;
    Ok(Arc::new(config).into())
}
