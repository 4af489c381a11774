# From the root of the repository: docker build -f deploy/Dockerfile -t settle .
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /settle ./cmd/settle

FROM scratch
COPY --from=build /settle /settle
USER 65532:65532
EXPOSE 7946/tcp 7946/udp
ENTRYPOINT ["/settle"]
CMD ["--help"]
