// The invisible end of the wire. Streamlit may remount it at any time, so it keeps nothing.

export const wire = {
  send: null, // set while a port is mounted
  receive: null, // set while a stage is mounted
  early: null, // an answer that came before the stage did
};

export function port(host, send) {
  wire.send = send;
  return {
    update(reply) {
      if (wire.receive) wire.receive(reply);
      else wire.early = reply;
    },
    close() {
      if (wire.send === send) wire.send = null;
    },
  };
}
