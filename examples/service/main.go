// Command service starts a pipeline over HTTP, with the dpflow SDK embedded.
//
//	dpflow emulator --listen 127.0.0.1:8099 &
//	go run ./examples/service -endpoint http://127.0.0.1:8099 &
//	curl -X PUT localhost:8080/sales/paris/2027-01-31
//	curl localhost:8080/sales/paris/2027-01-31
//
// It has no authentication of its own, so it listens on loopback by default.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	endpoint := flag.String("endpoint", "", "the emulator's address, in place of Dataproc")
	flag.Parse()

	s, err := newService(context.Background(), *endpoint)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *listen, Handler: s.routes(), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
