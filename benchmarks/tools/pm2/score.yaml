title: pm2 7.0.4
