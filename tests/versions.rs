//! A viewer with another version of the simulation is turned away, and told why.

use std::net::TcpListener;

use serde_json::Value;
use sparkcast_client::{Client, Connection};
use sparkcast_protocol::{OTHER_SIMULATION, SIMULATION, Timeline};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::{self, Error, Message};

use crate::support::{Server, eventually};

/// The first thing that a socket hears, or the status and the detail of its refusal.
fn greeting(server: &Server, query: &str, is_browser: bool) -> Result<Message, (u16, String)> {
    let address = &server.address;
    let mut request =
        format!("ws://{address}/v1/scenes/s/stream{query}").into_client_request().unwrap();
    if is_browser {
        request.headers_mut().insert("origin", format!("http://{address}").parse().unwrap());
    }
    match tungstenite::connect(request) {
        Ok((mut socket, _)) => Ok(socket.read().unwrap()),
        Err(Error::Http(answer)) => {
            let problem: Value = serde_json::from_slice(answer.body().as_ref().unwrap()).unwrap();
            Err((answer.status().as_u16(), problem["detail"].as_str().unwrap().to_owned()))
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn the_handshake_lets_in_its_own_simulation_and_clients_with_none() {
    let server = Server::start();
    for query in [&format!("?simulation={SIMULATION}"), "?simulation=none"] {
        assert!(greeting(&server, query, false).unwrap().to_text().unwrap().contains("snapshot"));
    }
    for (query, is_browser, advice) in [
        ("", true, "reload its page"),
        ("?simulation=1", false, "upgrade the viewer"),
        ("?simulation=4294967295", true, "upgrade the server"),
    ] {
        let Ok(Message::Close(Some(farewell))) = greeting(&server, query, is_browser) else {
            panic!("{query} was not closed");
        };
        assert_eq!(u16::from(farewell.code), OTHER_SIMULATION);
        assert!(farewell.reason.ends_with(advice), "{farewell}");
    }
    let (status, detail) = greeting(&server, "", false).unwrap_err();
    assert!(status == 403 && detail.contains("this viewer is older: upgrade it"), "{detail}");
    assert_eq!(greeting(&server, "?simulation=new", false).unwrap_err().0, 400);
}

#[test]
fn the_client_says_that_it_was_refused_and_why() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/view/s", listener.local_addr().unwrap());
    let mut client = Client::connect(&url.parse().unwrap());
    let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
    socket
        .close(Some(CloseFrame { code: OTHER_SIMULATION.into(), reason: "upgrade".into() }))
        .unwrap();
    eventually("it hears", || {
        client.update(&mut Timeline::default(), drop);
        (*client.connection() == Connection::Refused("upgrade".into())).then_some(())
    });
}
